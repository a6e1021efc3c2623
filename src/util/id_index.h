/*
 * Finds ids by the hashes of their keys, which its owner keeps and compares. It takes 5 to 11 bytes
 * for each, since a slot has only the id and, in the bits that are left, a part of the hash.
 */
#ifndef UTIL_ID_INDEX_H
#define UTIL_ID_INDEX_H

#include <stddef.h>
#include <stdint.h>

#define TABLE_MISSING UINT32_MAX

/* Open addressing with linear probing. */
struct id_index {
    uint32_t *slots; /* 0 if free. */
    size_t slot_mask;
    uint32_t id_mask; /* The bits of a slot that are the id plus 1. */
    uint32_t count;
};

void id_index_init(struct id_index *index);
void id_index_deinit(struct id_index *index);
void id_index_clear(struct id_index *index);

struct id_search {
    size_t slot;
    uint32_t tag;
};

static inline struct id_search id_search_for(uint64_t hash)
{
    return (struct id_search){(uint32_t)hash, (uint32_t)(hash >> 32)};
}

/* The next id whose key may have the hash; or TABLE_MISSING, which ends the search. */
static inline uint32_t id_index_next(const struct id_index *index, struct id_search *search)
{
    for (uint32_t slot; (slot = index->slots[search->slot++ & index->slot_mask]);)
        if ((slot ^ search->tag) <= index->id_mask)
            return (slot & index->id_mask) - 1;
    return TABLE_MISSING;
}

static inline void id_index_prefetch(const struct id_index *index, uint64_t hash)
{
    __builtin_prefetch(&index->slots[(uint32_t)hash & index->slot_mask]);
}

/* The hash that an id was added with. */
typedef uint64_t id_hasher(const void *owner, uint32_t id);

/* The id is new, and below INT32_MAX. When the index grows, it asks for the others' hashes. */
void id_index_add(struct id_index *index, uint32_t id, uint64_t hash, id_hasher *hash_of,
                  const void *owner);

#endif
