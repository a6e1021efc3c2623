/*
 * The unwind rules that a binary's CFI has given, by the range of addresses for which each holds.
 * Most of a function has one rule, and libdw works it out anew for every address.
 */
#ifndef STACK_BINARY_RULE_CACHE_H
#define STACK_BINARY_RULE_CACHE_H

#include "stack/binary/fde_table.h"
#include "stack/unwind/rule_data.h"

/* A zeroed one is empty. */
struct rule_cache {
    uint32_t *latest; /* For each FDE: the index of its last used range plus 1, or 0. */
    struct ruled_range *ranges;
    size_t count;
    size_t capacity;
};

void rule_cache_deinit(struct rule_cache *cache);

/* `fde` is the address's fde_table_index. NULL if the rule is not known. */
const struct unwind_rule *rule_cache_find(struct rule_cache *cache, size_t fde, uint64_t address);

/* The rule holds from `start` up to `end`, which is excluded. It may not be kept. */
void rule_cache_add(struct rule_cache *cache, const struct fde_table *fdes, size_t fde,
                    uint64_t start, uint64_t end, struct unwind_rule rule);

#endif
