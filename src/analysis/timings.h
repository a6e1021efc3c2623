/* How long the selected calls took: a histogram for each syscall, and the slowest calls. */
#ifndef ANALYSIS_TIMINGS_H
#define ANALYSIS_TIMINGS_H

#include "model/operation.h"

enum {
    SLOWEST_KEPT = 20
};

struct durations {
    uint64_t count;
    uint64_t shortest;
    uint64_t longest;
    uint64_t *buckets;
};

/* A zeroed one is empty. */
struct timings {
    struct durations of[SYSCALL_LIMIT];
    struct operation slowest[SLOWEST_KEPT]; /* The slowest first. None is on a stream. */
    size_t slowest_count;
};

void timings_deinit(struct timings *timings);
void timings_add(struct timings *timings, const struct operation *operation);

/* By nearest rank, and within 0.8% of that call's own time. There must be a call. */
uint64_t durations_percentile(const struct durations *durations, unsigned percent);

#endif
