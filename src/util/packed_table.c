#include "util/packed_table.h"

#include "util/hash.h"
#include "util/memory.h"

void packed_table_init(struct packed_table *table, size_t key_size, size_t record_size)
{
    *table = (struct packed_table){.key_size = key_size};
    packed_array_init(&table->records, record_size);
    id_index_init(&table->index);
}

void packed_table_deinit(struct packed_table *table)
{
    packed_array_deinit(&table->records);
    id_index_deinit(&table->index);
}

void packed_table_close(struct packed_table *table)
{
    id_index_deinit(&table->index);
    table->index = (struct id_index){0};
}

static uint64_t hash_of_key(const struct packed_table *table, const void *key)
{
    return hash_bytes((struct slice){key, table->key_size});
}

static uint64_t hash_of_id(const void *owner, uint32_t id)
{
    const struct packed_table *table = owner;
    char room[LARGEST_PACKED_KEY];
    return hash_of_key(table, packed_array_see(&table->records, id, room, table->key_size));
}

static inline bool has_key(const struct packed_table *table, uint32_t id, const void *key)
{
    char room[LARGEST_PACKED_KEY];
    const void *own = packed_array_see(&table->records, id, room, table->key_size);
    return words_equal(own, key, table->key_size);
}

static uint32_t find(const struct packed_table *table, const void *key, uint64_t hash)
{
    struct id_search search = id_search_for(hash);
    uint32_t id;
    do
        id = id_index_next(&table->index, &search);
    while (id != TABLE_MISSING && !has_key(table, id, key));
    return id;
}

uint32_t packed_table_find(const struct packed_table *table, const void *key)
{
    return find(table, key, hash_of_key(table, key));
}

static uint32_t append(struct packed_table *table, const void *key)
{
    if (table->count == INT32_MAX)
        out_of_memory();
    memcpy(packed_array_at(&table->records, table->count), key, table->key_size);
    return table->count++;
}

uint32_t packed_table_intern(struct packed_table *table, const void *key)
{
    uint64_t hash = hash_of_key(table, key);
    uint32_t id = find(table, key, hash);
    if (id == TABLE_MISSING) {
        id = append(table, key);
        id_index_add(&table->index, id, hash, hash_of_id, table);
    }
    return id;
}

uint32_t packed_table_try_home(struct packed_table *table, const void *key, uint32_t *home)
{
    if (*home == 0)
        *home = append(table, key) + 1;
    else if (!has_key(table, *home - 1, key))
        return TABLE_MISSING;
    return *home - 1;
}
