/* How much growth the gate lets through. */
#ifndef ANALYSIS_DIFF_LIMITS_H
#define ANALYSIS_DIFF_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

/* To fail, growth must be over the threshold and also over the floor for its unit. */
struct limits {
    double threshold; /* Percent. */
    uint64_t bytes;
    uint64_t calls;
    uint64_t syncs;
    uint64_t time;
    bool has_own_bytes; /* The user gave them, so they also hold for weights that have no unit. */
    bool has_own_calls;
    unsigned weights; /* 1 << weight, for each to gate on; 0 for the usual ones */
    bool is_per_site;
};

static inline struct limits default_limits(void)
{
    return (struct limits){
        .threshold = 10, .bytes = 16 << 10, .calls = 100, .syncs = 10, .time = 10000000};
}

#endif
