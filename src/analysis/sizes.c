#include "analysis/sizes.h"

void sizes_init(struct sizes *sizes)
{
    *sizes = (struct sizes){0};
    PACKED_TABLE_INIT(&sizes->all, struct stack_sizes);
}

void sizes_deinit(struct sizes *sizes)
{
    packed_table_deinit(&sizes->all);
    homes_deinit(&sizes->homes);
}

void sizes_add(struct sizes *sizes, struct sizes_key key, uint64_t size, uint64_t calls)
{
    int bucket = size > UINT32_MAX ? SIZE_BUCKETS - 1 : size ? 64 - __builtin_clzll(size) : 0;
    uint32_t id = packed_table_intern_at_home(&sizes->all, &key, home_at(&sizes->homes, key.stack));
    struct stack_sizes *own = packed_array_at(&sizes->all.records, id);
    own->histogram.counts[bucket] += calls;
}

void histogram_merge(struct size_histogram *into, const struct size_histogram *from)
{
    for (unsigned bucket = 0; bucket < SIZE_BUCKETS; bucket++)
        into->counts[bucket] += from->counts[bucket];
}

uint64_t histogram_typical(const struct size_histogram *histogram, uint64_t bytes)
{
    uint64_t calls = 0;
    for (unsigned bucket = 1; bucket < SIZE_BUCKETS; bucket++)
        calls += histogram->counts[bucket];
    if (calls == 0)
        return 0;

    unsigned middle = 1;
    for (uint64_t below = 0; 2 * (below += histogram->counts[middle]) < calls;)
        middle++;
    uint64_t least = UINT64_C(1) << (middle - 1);
    uint64_t mean = bytes / calls;
    return mean >= least && (mean < 2 * least || middle == SIZE_BUCKETS - 1) ? mean : least;
}
