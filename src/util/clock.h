/* The clock for time-outs. */
#ifndef UTIL_CLOCK_H
#define UTIL_CLOCK_H

#include <time.h>

#include "util/number.h"

#define MILLISECOND (NANOSECONDS_PER_SECOND / 1000)

/* In nanoseconds. */
static inline uint64_t monotonic_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

#endif
