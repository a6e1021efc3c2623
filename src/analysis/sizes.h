/*
 * How many calls were of which size, by powers of two. No output splits this by file, so there is
 * one histogram for each syscall of each stack.
 */
#ifndef ANALYSIS_SIZES_H
#define ANALYSIS_SIZES_H

#include "model/store.h"
#include "util/packed_table.h"

/* Bucket 0 is for 0 bytes, and bucket N for 2^(N-1) to 2^N - 1. The last also takes all above. */
enum {
    SIZE_BUCKETS = 33
};

struct size_histogram {
    uint64_t counts[SIZE_BUCKETS];
};

struct stack_sizes {
    struct sizes_key {
        stack_id stack;
        uint32_t syscall; /* Its index. */
    } key;
    struct size_histogram histogram; /* Of the bytes moved; for a call with no exit, asked for. */
};

struct sizes {
    struct packed_table all; /* Of struct stack_sizes */
    struct homes homes;      /* By stack id. */
};

void sizes_init(struct sizes *sizes);
void sizes_deinit(struct sizes *sizes);

void sizes_add(struct sizes *sizes, struct sizes_key key, uint64_t size, uint64_t calls);

void histogram_merge(struct size_histogram *into, const struct size_histogram *from);

/*
 * The size of the middle one of the calls that moved anything, given the `bytes` of all. It is
 * exact if all had one size, and else right within a factor of two.
 */
uint64_t histogram_typical(const struct size_histogram *histogram, uint64_t bytes);

#endif
