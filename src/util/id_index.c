#include "util/id_index.h"

#include <string.h>

#include "util/id_set.h"

enum {
    FIRST_SLOT_COUNT = 16,
    ROOMY_SLOT_COUNT = 1 << 18,
    BATCH_SIZE = 32,
};

void id_index_init(struct id_index *index)
{
    *index = (struct id_index){.slots = must_calloc(FIRST_SLOT_COUNT, sizeof *index->slots),
                               .slot_mask = FIRST_SLOT_COUNT - 1,
                               .id_mask = UINT8_MAX};
}

void id_index_deinit(struct id_index *index)
{
    free(index->slots);
}

void id_index_clear(struct id_index *index)
{
    memset(index->slots, 0, (index->slot_mask + 1) * sizeof *index->slots);
    index->count = 0;
}

static void put(struct id_index *index, uint32_t id, uint64_t hash)
{
    struct id_search search = id_search_for(hash);
    while (index->slots[search.slot & index->slot_mask])
        search.slot++;
    index->slots[search.slot & index->slot_mask] = (search.tag & ~index->id_mask) | (id + 1);
}

/* In the order of the ids, which is that of the keys in memory, and with the old slots freed. */
static void grow(struct id_index *index, id_hasher *hash_of, const void *owner)
{
    size_t slot_count = index->slot_mask + 1;
    struct id_set numbers = {0};
    for (size_t i = 0; i < slot_count; i++)
        id_set_add(&numbers, index->slots[i] & index->id_mask);
    free(index->slots);
    slot_count *= slot_count < ROOMY_SLOT_COUNT ? 4 : 2;
    /* A page from calloc that is read before it is written faults twice. */
    index->slots = must_realloc(NULL, slot_count, sizeof *index->slots);
    index->slot_mask = slot_count - 1;
    memset(index->slots, 0, slot_count * sizeof *index->slots);

    for (uint32_t next = id_set_next(&numbers, 1); next != NO_MEMBER;) {
        uint32_t ids[BATCH_SIZE];
        uint64_t hashes[BATCH_SIZE];
        size_t count = 0;
        for (; count < BATCH_SIZE && next != NO_MEMBER; next = id_set_next(&numbers, next + 1)) {
            ids[count] = next - 1;
            hashes[count] = hash_of(owner, next - 1);
            id_index_prefetch(index, hashes[count++]);
        }
        for (size_t i = 0; i < count; i++)
            put(index, ids[i], hashes[i]);
    }
    id_set_deinit(&numbers);
}

static void widen_ids(struct id_index *index, uint32_t id)
{
    uint32_t wider = index->id_mask;
    while (wider <= id)
        wider = wider << 2 | 3;
    for (size_t i = 0; i <= index->slot_mask; i++)
        index->slots[i] &= index->id_mask | ~wider;
    index->id_mask = wider;
}

void id_index_add(struct id_index *index, uint32_t id, uint64_t hash, id_hasher *hash_of,
                  const void *owner)
{
    if (id >= INT32_MAX)
        out_of_memory();
    if (id >= index->id_mask)
        widen_ids(index, id);
    /* Short searches matter in a small index, and room in a large one. */
    size_t slot_count = index->slot_mask + 1;
    if (index->count++ >= (slot_count < ROOMY_SLOT_COUNT ? slot_count / 2 : slot_count / 4 * 3))
        grow(index, hash_of, owner);
    put(index, id, hash);
}
