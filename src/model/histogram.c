#include "model/histogram.h"

void histogram_add(struct size_histogram *histogram, uint64_t size, struct arena *memory)
{
    uint8_t bucket = size > UINT32_MAX ? SIZE_BUCKETS - 1
                     : size            ? (uint8_t)(64 - __builtin_clzll(size))
                                       : 0;
    if (!histogram->has_all_buckets) {
        if (histogram->only_count == 0 || histogram->only_bucket == bucket) {
            histogram->only_bucket = bucket;
            histogram->only_count++;
            return;
        }
        uint64_t *counts = memset(arena_alloc(memory, SIZE_BUCKETS * sizeof *counts), 0,
                                  SIZE_BUCKETS * sizeof *counts);
        counts[histogram->only_bucket] = histogram->only_count;
        histogram->counts = counts;
        histogram->has_all_buckets = true;
    }
    histogram->counts[bucket]++;
}

uint64_t histogram_count(const struct size_histogram *histogram, unsigned bucket)
{
    if (histogram->has_all_buckets)
        return histogram->counts[bucket];
    return bucket == histogram->only_bucket ? histogram->only_count : 0;
}
