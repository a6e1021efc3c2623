/* Keeps filtered threads working once nothing is recorded, since a filter cannot be removed. */
#ifndef RECORD_PTRACE_PASS_THROUGH_H
#define RECORD_PTRACE_PASS_THROUGH_H

#include "record/target.h"

/* Returns when the target has ended. */
void escort_target(struct target *target);

/* Returns when all have ended. */
void escort_all(void);

/* Whether any is left. */
bool escort_is_needed(void);

#endif
