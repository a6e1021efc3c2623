/* What this process may do, and how the user can let it do more. */
#ifndef RECORD_PRIVILEGES_H
#define RECORD_PRIVILEGES_H

#include "util/error.h"

/* `capability` is one of CAP_*. */
bool has_capability(int capability);

/* A setting in /proc/sys that is a number, or `absent`. */
int kernel_setting(const char *path, int absent);

/* Always fails: with `cause`, and the remedy. That is setcap's list, or for root a container's. */
bool fail_for_privileges(struct error *error, const char *cause, const char *capabilities,
                         const char *container_options);

#endif
