/* How many calls were of which size, by powers of two. A zeroed one is empty. */
#ifndef ANALYSIS_HISTOGRAM_H
#define ANALYSIS_HISTOGRAM_H

#include <stdint.h>

#include "util/arena.h"

/* Bucket 0 is for 0 bytes, and bucket N for 2^(N-1) to 2^N - 1. The last also takes all above. */
enum {
    SIZE_BUCKETS = 33
};

/* Most call sites keep to one bucket, so the others are allocated only when a second is used. */
struct size_histogram {
    union {
        uint64_t only_count;
        uint64_t *counts;
    };
    uint8_t only_bucket;
    bool has_all_buckets;
};

void histogram_add(struct size_histogram *histogram, uint64_t size, struct arena *memory);
void histogram_add_many(struct size_histogram *histogram, uint64_t size, uint64_t count,
                        struct arena *memory);
uint64_t histogram_count(const struct size_histogram *histogram, unsigned bucket);

void histogram_merge(struct size_histogram *into, const struct size_histogram *from,
                     struct arena *memory);

/*
 * The size of the middle one of the calls that moved anything, given the `bytes` of all. It is
 * exact if all had one size, and else right within a factor of two.
 */
uint64_t histogram_typical(const struct size_histogram *histogram, uint64_t bytes);

#endif
