/* A set of small numbers, such as the store's ids. A zeroed one is empty. */
#ifndef UTIL_ID_SET_H
#define UTIL_ID_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "util/memory.h"

struct id_set {
    bool *members;
    size_t size;
};

static inline void id_set_deinit(struct id_set *set)
{
    free(set->members);
}

static inline bool id_set_has(const struct id_set *set, uint32_t id)
{
    return id < set->size && set->members[id];
}

/* Returns whether the id is new. */
static inline bool id_set_add(struct id_set *set, uint32_t id)
{
    RESERVE_ZEROED(set->members, set->size, (size_t)id + 1);
    bool is_new = !set->members[id];
    set->members[id] = true;
    return is_new;
}

#endif
