#include "analysis/histogram.h"

static void add_to_bucket(struct size_histogram *histogram, uint8_t bucket, uint64_t count,
                          struct arena *memory)
{
    if (!histogram->has_all_buckets) {
        if (histogram->only_count == 0 || histogram->only_bucket == bucket) {
            histogram->only_bucket = bucket;
            histogram->only_count += count;
            return;
        }
        uint64_t *counts = memset(arena_alloc(memory, SIZE_BUCKETS * sizeof *counts), 0,
                                  SIZE_BUCKETS * sizeof *counts);
        counts[histogram->only_bucket] = histogram->only_count;
        histogram->counts = counts;
        histogram->has_all_buckets = true;
    }
    histogram->counts[bucket] += count;
}

void histogram_add(struct size_histogram *histogram, uint64_t size, struct arena *memory)
{
    histogram_add_many(histogram, size, 1, memory);
}

void histogram_add_many(struct size_histogram *histogram, uint64_t size, uint64_t count,
                        struct arena *memory)
{
    uint8_t bucket = size > UINT32_MAX ? SIZE_BUCKETS - 1
                     : size            ? (uint8_t)(64 - __builtin_clzll(size))
                                       : 0;
    add_to_bucket(histogram, bucket, count, memory);
}

uint64_t histogram_count(const struct size_histogram *histogram, unsigned bucket)
{
    if (histogram->has_all_buckets)
        return histogram->counts[bucket];
    return bucket == histogram->only_bucket ? histogram->only_count : 0;
}

void histogram_merge(struct size_histogram *into, const struct size_histogram *from,
                     struct arena *memory)
{
    for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++)
        if (histogram_count(from, bucket))
            add_to_bucket(into, (uint8_t)bucket, histogram_count(from, bucket), memory);
}

uint64_t histogram_typical(const struct size_histogram *histogram, uint64_t bytes)
{
    uint64_t calls = 0;
    for (unsigned bucket = 1; bucket < SIZE_BUCKETS; bucket++)
        calls += histogram_count(histogram, bucket);
    if (calls == 0)
        return 0;

    unsigned middle = 1;
    for (uint64_t below = 0; 2 * (below += histogram_count(histogram, middle)) < calls;)
        middle++;
    uint64_t least = UINT64_C(1) << (middle - 1);
    uint64_t mean = bytes / calls;
    return mean >= least && (mean < 2 * least || middle == SIZE_BUCKETS - 1) ? mean : least;
}
