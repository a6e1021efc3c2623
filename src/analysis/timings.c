#include "analysis/timings.h"

#include <stdlib.h>

/* Each power of two is split evenly, so a bucket's middle is within 1/128 of all that is in it. */
enum {
    STEP_BITS = 6,
    STEPS = 1 << STEP_BITS,
    BUCKET_COUNT = (65 - STEP_BITS) * STEPS,
};

static size_t bucket_of(uint64_t time)
{
    unsigned shift = time < STEPS ? 0 : (unsigned)(63 - STEP_BITS - __builtin_clzll(time));
    return (size_t)shift * STEPS + (time >> shift);
}

static uint64_t middle_of(size_t bucket)
{
    size_t shift = bucket < STEPS ? 0 : bucket / STEPS - 1;
    return ((uint64_t)(bucket - shift * STEPS) << shift) + (UINT64_C(1) << shift) / 2;
}

void timings_deinit(struct timings *timings)
{
    for (size_t i = 0; i < syscall_count; i++)
        free(timings->of[i].buckets);
}

static void keep_if_slow(struct timings *timings, const struct operation *operation)
{
    size_t at = timings->slowest_count;
    for (; at && timings->slowest[at - 1].duration.value < operation->duration.value; at--)
        if (at < SLOWEST_KEPT)
            timings->slowest[at] = timings->slowest[at - 1];
    if (at == SLOWEST_KEPT)
        return;
    timings->slowest[at] = *operation;
    timings->slowest_count += timings->slowest_count < SLOWEST_KEPT;
}

void timings_add(struct timings *timings, const struct operation *operation)
{
    if (!operation->duration.is_known || operation->duration.value < 0)
        return;
    struct durations *durations = &timings->of[syscall_index(operation->kind)];
    uint64_t time = (uint64_t)operation->duration.value;
    if (!durations->count) {
        durations->buckets = must_calloc(BUCKET_COUNT, sizeof(uint64_t));
        durations->shortest = time;
    }
    durations->count++;
    durations->shortest = time < durations->shortest ? time : durations->shortest;
    durations->longest = time > durations->longest ? time : durations->longest;
    durations->buckets[bucket_of(time)]++;
    if (!operation->is_stream)
        keep_if_slow(timings, operation);
}

uint64_t durations_percentile(const struct durations *durations, unsigned percent)
{
    uint64_t rank = (durations->count * percent + 99) / 100;
    if (rank == durations->count)
        return durations->longest;
    size_t bucket = 0;
    for (uint64_t reached = 0; (reached += durations->buckets[bucket]) < rank;)
        bucket++;
    uint64_t middle = middle_of(bucket);
    return middle < durations->shortest  ? durations->shortest
           : middle > durations->longest ? durations->longest
                                         : middle;
}
