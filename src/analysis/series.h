/* Every selected call or sample, one by one. Unlike all else, its memory grows with events. */
#ifndef ANALYSIS_SERIES_H
#define ANALYSIS_SERIES_H

#include "analysis/profile.h"

struct series_point {
    uint64_t time;  /* Or UNKNOWN_TIME. */
    uint64_t value; /* Of the weight that its row shows. */
    uint32_t row : 31;
    uint32_t is_unanswered : 1; /* As in struct profile_row: the value may yet turn out to be 0. */
    int32_t cpu;
    int32_t pid;
    int32_t tid;
};

/* A zeroed one is empty. */
struct series {
    struct series_point *points;
    size_t count;
    size_t capacity;
    size_t settled_count;
};

/* Leaves it empty. */
void series_deinit(struct series *series);

/* `alone` has the weights of this one call or sample. */
void series_add(struct series *series, uint32_t row, const struct origin *origin, int32_t cpu,
                const struct profile_row *alone);

/* By time. Those without one come last. */
void series_sort(struct series *series);

#endif
