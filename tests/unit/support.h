/* What the unit tests share: cmocka, and a seeded source of random numbers. */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "util/slice.h"

/* cmocka's macro would hide the project's function. */
#undef fail

/* From 0 to `bound` - 1. The same seed gives the same numbers everywhere. */
uint64_t random_below(uint64_t *seed, uint64_t bound);

void assert_slice_equal(struct slice actual, const char *expected);

#endif
