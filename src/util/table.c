#include "util/table.h"

#include <stdlib.h>

#include "util/memory.h"

enum {
    FIRST_CAPACITY = 4
};

void table_init(struct table *table, size_t value_size)
{
    *table = (struct table){.value_size = value_size};
    id_index_init(&table->index);
}

void table_init_fixed(struct table *table, size_t key_size, size_t value_size)
{
    table_init(table, value_size);
    table->key_size = key_size;
}

void table_deinit(struct table *table)
{
    id_index_deinit(&table->index);
    free(table->keys);
    free(table->values);
    arena_deinit(&table->key_bytes);
}

void table_clear(struct table *table)
{
    id_index_clear(&table->index);
    table->count = 0;
    arena_reset(&table->key_bytes);
}

uint32_t table_find_hashed(const struct table *table, struct slice key, uint64_t hash)
{
    struct id_search search = id_search_for(hash);
    uint32_t id;
    do
        id = id_index_next(&table->index, &search);
    while (id != TABLE_MISSING && !slice_equals(table_key(table, id), key));
    return id;
}

/* All but its key. */
static uint32_t add_id(struct table *table)
{
    if (table->count == INT32_MAX)
        out_of_memory();
    if (table->count == table->capacity) {
        table->capacity = table->capacity ? 2 * table->capacity : FIRST_CAPACITY;
        size_t entries = table->key_size ? table->capacity / TABLE_BLOCK_SIZE + 1 : table->capacity;
        table->keys = must_realloc(table->keys, entries, sizeof *table->keys);
        table->values = must_realloc(table->values, table->capacity, table->value_size);
    }
    if (table->value_size)
        memset(table_value(table, table->count), 0, table->value_size);
    return table->count++;
}

static uint32_t append(struct table *table, struct slice key)
{
    uint32_t id = add_id(table);
    if (table->key_size && id % TABLE_BLOCK_SIZE == 0)
        table->keys[id / TABLE_BLOCK_SIZE].data =
            arena_alloc(&table->key_bytes, TABLE_BLOCK_SIZE * table->key_size);
    if (table->key_size)
        memcpy((char *)table_key(table, id).data, key.data, key.size);
    else
        table->keys[id] = arena_copy(&table->key_bytes, key);
    return id;
}

static uint64_t hash_of_id(const void *table, uint32_t id)
{
    return hash_bytes(table_key(table, id));
}

uint32_t table_add_hashed(struct table *table, struct slice key, uint64_t hash)
{
    uint32_t id = append(table, key);
    id_index_add(&table->index, id, hash, hash_of_id, table);
    return id;
}

static void prefetch_batch(const struct table *table, const struct slice *keys, size_t count,
                           uint64_t *hashes)
{
    uint32_t guesses[TABLE_BATCH_SIZE];
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_bytes(keys[i]);
        id_index_prefetch(&table->index, hashes[i]);
    }
    for (size_t i = 0; i < count; i++) {
        struct id_search search = id_search_for(hashes[i]);
        guesses[i] = id_index_next(&table->index, &search);
        if (guesses[i] != TABLE_MISSING) {
            __builtin_prefetch(&table->keys[guesses[i]]);
            __builtin_prefetch(table_value(table, guesses[i]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (guesses[i] != TABLE_MISSING) {
            __builtin_prefetch(table->keys[guesses[i]].data);
            __builtin_prefetch(slice_end(table->keys[guesses[i]]));
        }
    }
}

void table_find_batch(const struct table *table, const struct slice *keys, size_t count,
                      uint32_t *ids)
{
    uint64_t hashes[TABLE_BATCH_SIZE];
    prefetch_batch(table, keys, count, hashes);
    for (size_t i = 0; i < count; i++)
        ids[i] = table_find_hashed(table, keys[i], hashes[i]);
}

void table_intern_batch(struct table *table, const struct slice *keys, size_t count, uint32_t *ids)
{
    uint64_t hashes[TABLE_BATCH_SIZE];
    prefetch_batch(table, keys, count, hashes);
    for (size_t i = 0; i < count; i++)
        ids[i] = table_intern_hashed(table, keys[i], hashes[i]);
}

uint32_t table_intern_at_home(struct table *table, struct slice key, uint32_t *home)
{
    if (*home == 0)
        *home = append(table, key) + 1;
    else if (!slice_equals(table_key(table, *home - 1), key))
        return table_intern(table, key);
    return *home - 1;
}

uint32_t table_intern_hashed(struct table *table, struct slice key, uint64_t hash)
{
    uint32_t id = table_find_hashed(table, key, hash);
    return id == TABLE_MISSING ? table_add_hashed(table, key, hash) : id;
}

uint32_t table_intern(struct table *table, struct slice key)
{
    return table_intern_hashed(table, key, hash_bytes(key));
}

uint32_t table_intern_borrowed(struct table *table, struct slice key)
{
    uint64_t hash = hash_bytes(key);
    uint32_t id = table_find_hashed(table, key, hash);
    if (id == TABLE_MISSING) {
        id = add_id(table);
        table->keys[id] = key;
        id_index_add(&table->index, id, hash, hash_of_id, table);
    }
    return id;
}

size_t table_footprint(const struct table *table)
{
    size_t per_key = (table->key_size ? 0 : sizeof *table->keys) + table->value_size +
                     4 * sizeof *table->index.slots;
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
