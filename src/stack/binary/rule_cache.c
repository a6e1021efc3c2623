#include "stack/binary/rule_cache.h"

#include <stdlib.h>

#include "util/memory.h"

enum {
    MAX_RANGES = 1 << 16,
    MAX_RANGES_IN_FDE = 32, /* They are searched one by one. */
};

struct ruled_range {
    uint64_t start;
    uint64_t end;
    uint32_t earlier; /* As in `latest`. */
    struct unwind_rule rule;
};

void rule_cache_deinit(struct rule_cache *cache)
{
    free(cache->latest);
    free(cache->ranges);
}

const struct unwind_rule *rule_cache_find(struct rule_cache *cache, size_t fde, uint64_t address)
{
    if (!cache->latest)
        return NULL;
    for (uint32_t *link = &cache->latest[fde]; *link; link = &cache->ranges[*link - 1].earlier) {
        uint32_t found = *link;
        struct ruled_range *range = &cache->ranges[found - 1];
        if (address < range->start || address >= range->end)
            continue;
        *link = range->earlier;
        range->earlier = cache->latest[fde];
        cache->latest[fde] = found;
        return &range->rule;
    }
    return NULL;
}

void rule_cache_add(struct rule_cache *cache, const struct fde_table *fdes, size_t fde,
                    uint64_t start, uint64_t end, struct unwind_rule rule)
{
    if (!cache->latest)
        cache->latest = must_calloc(fde_table_count(fdes), sizeof *cache->latest);
    size_t known = 0;
    for (uint32_t link = cache->latest[fde]; link; link = cache->ranges[link - 1].earlier, known++)
        if (cache->ranges[link - 1].end == end) {
            cache->ranges[link - 1] =
                (struct ruled_range){start, end, cache->ranges[link - 1].earlier, rule};
            return;
        }
    if (known == MAX_RANGES_IN_FDE || cache->count == MAX_RANGES)
        return;
    RESERVE(cache->ranges, cache->capacity, cache->count + 1);
    cache->ranges[cache->count++] = (struct ruled_range){start, end, cache->latest[fde], rule};
    cache->latest[fde] = (uint32_t)cache->count;
}
