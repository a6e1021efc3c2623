/* The stretch of time that --time keeps. */
#ifndef ANALYSIS_INTERVAL_H
#define ANALYSIS_INTERVAL_H

#include <stdint.h>

#include "util/error.h"
#include "util/slice.h"

/* A zeroed one is not set. */
struct interval {
    bool is_set;
    bool is_relative;  /* It counts from an input's start, and not on the input's clock. */
    bool is_closed;    /* Neither end was left out. */
    uint64_t earliest; /* In nanoseconds. Both ends are included. */
    uint64_t latest;
};

/* Reads "START,END" or "+START,+END" in seconds. Either end may be left out. */
bool read_interval(struct interval *interval, struct slice text, struct error *error);

/* Whether the two keep like parts of different runs. */
bool intervals_are_alike(struct interval a, struct interval b);

/* `start` is that of the input. Unsorted text can have events before it. */
static inline bool interval_has(const struct interval *interval, uint64_t start, uint64_t time)
{
    uint64_t zero = interval->is_relative ? start : 0;
    return time < zero ? interval->earliest == 0
                       : time - zero >= interval->earliest && time - zero <= interval->latest;
}

#endif
