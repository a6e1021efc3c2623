#include "util/table.h"

#include <stdlib.h>

#include "util/memory.h"

enum {
    FIRST_SLOT_COUNT = 16
};

/* Open addressing with linear probing, at most half full. */
struct table_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0 in a free slot. */
};

void table_init(struct table *table, size_t value_size)
{
    *table = (struct table){
        .slots = must_calloc(FIRST_SLOT_COUNT, sizeof(struct table_slot)),
        .slot_mask = FIRST_SLOT_COUNT - 1,
        .value_size = value_size,
    };
}

void table_deinit(struct table *table)
{
    free(table->slots);
    free(table->keys);
    free(table->values);
    arena_deinit(&table->key_bytes);
}

void table_clear(struct table *table)
{
    memset(table->slots, 0, (table->slot_mask + 1) * sizeof *table->slots);
    table->count = table->hashed_count = 0;
    arena_reset(&table->key_bytes);
}

uint32_t table_find_hashed(const struct table *table, struct slice key, uint64_t hash)
{
    for (size_t index = (uint32_t)hash;; index++) {
        struct table_slot slot = table->slots[index & table->slot_mask];
        if (!slot.id_plus_one)
            return TABLE_MISSING;
        if (slot.hash == (uint32_t)hash && slice_equals(table->keys[slot.id_plus_one - 1], key))
            return slot.id_plus_one - 1;
    }
}

static void add_slot(struct table *table, struct table_slot slot)
{
    size_t index = slot.hash;
    while (table->slots[index & table->slot_mask].id_plus_one)
        index++;
    table->slots[index & table->slot_mask] = slot;
}

static void double_slots(struct table *table)
{
    struct table_slot *old = table->slots;
    size_t old_count = table->slot_mask + 1;
    table->slots = must_calloc(old_count * 2, sizeof *old);
    table->slot_mask = old_count * 2 - 1;
    for (size_t i = 0; i < old_count; i++)
        if (old[i].id_plus_one)
            add_slot(table, old[i]);
    free(old);
}

static uint32_t append(struct table *table, struct slice key)
{
    if (table->count == INT32_MAX)
        out_of_memory();
    if (table->count == table->capacity) {
        RESERVE(table->keys, table->capacity, table->capacity + 1);
        table->values = must_realloc(table->values, table->capacity, table->value_size);
    }
    uint32_t id = table->count++;
    table->keys[id] = arena_copy(&table->key_bytes, key);
    if (table->value_size)
        memset(table_value(table, id), 0, table->value_size);
    return id;
}

uint32_t table_add_hashed(struct table *table, struct slice key, uint64_t hash)
{
    if (table->hashed_count++ > table->slot_mask / 2)
        double_slots(table);
    uint32_t id = append(table, key);
    add_slot(table, (struct table_slot){(uint32_t)hash, id + 1});
    return id;
}

void table_intern_batch(struct table *table, const struct slice *keys, size_t count, uint32_t *ids)
{
    uint64_t hashes[TABLE_BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(keys[i]);
        __builtin_prefetch(&table->slots[(uint32_t)hashes[i] & table->slot_mask]);
    }
    /* Until the last loop, `ids` holds guesses plus 1. */
    for (size_t i = 0; i < count; i++) {
        size_t index = (uint32_t)hashes[i];
        while ((ids[i] = table->slots[index & table->slot_mask].id_plus_one) &&
               table->slots[index & table->slot_mask].hash != (uint32_t)hashes[i])
            index++;
        if (ids[i])
            __builtin_prefetch(&table->keys[ids[i] - 1]);
    }
    for (size_t i = 0; i < count; i++)
        if (ids[i])
            __builtin_prefetch(table->keys[ids[i] - 1].data);
    for (size_t i = 0; i < count; i++) {
        ids[i] = table_find_hashed(table, keys[i], hashes[i]);
        if (ids[i] == TABLE_MISSING)
            ids[i] = table_add_hashed(table, keys[i], hashes[i]);
    }
}

uint32_t table_intern_at_home(struct table *table, struct slice key, uint32_t *home)
{
    if (*home == 0)
        *home = append(table, key) + 1;
    else if (!slice_equals(table->keys[*home - 1], key))
        return table_intern(table, key);
    return *home - 1;
}

uint32_t table_intern(struct table *table, struct slice key)
{
    uint64_t hash = hash_bytes(key);
    uint32_t id = table_find_hashed(table, key, hash);
    return id == TABLE_MISSING ? table_add_hashed(table, key, hash) : id;
}

size_t table_footprint(const struct table *table)
{
    size_t per_key = sizeof *table->keys + table->value_size + 2 * sizeof *table->slots;
    return table->key_bytes.total + table->count * per_key;
}

static int by_key(const void *left, const void *right, void *table)
{
    return slice_compare(table_key(table, *(const uint32_t *)left),
                         table_key(table, *(const uint32_t *)right));
}

uint32_t *table_sorted_ids(const struct table *table)
{
    uint32_t *ids = must_calloc(table->count + 1, sizeof *ids);
    for (uint32_t id = 0; id < table->count; id++)
        ids[id] = id;
    qsort_r(ids, table->count, sizeof *ids, by_key, (void *)table);
    return ids;
}
