/* A failure on its way up to the command layer, which prints it. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include <stdbool.h>

struct error {
    char message[1024]; /* Names the place and the cause. Longer text is cut. */
};

/* Sets the message and returns false, for `return fail(error, ...)`. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
