/*
 * The project's hash table. It gives each distinct key an id, counting from 0 in order of
 * arrival, and keeps a fixed-size value beside it. Keys are compared whole, so equal hashes never
 * merge different keys. A struct used as a key must have no padding.
 *
 * Keys are copied, unless borrowed, and never move. Values move whenever a key is added. Not
 * thread-safe.
 */
#ifndef UTIL_TABLE_H
#define UTIL_TABLE_H

#include <stdint.h>

#include "util/arena.h"
#include "util/hash.h"
#include "util/id_index.h"

/* The bytes of a variable, as a key. */
#define KEY_OF(variable) ((struct slice){(const char *)&(variable), sizeof(variable)})

enum {
    TABLE_BLOCK_SIZE = 256
};

struct table {
    struct id_index index;
    size_t key_size;    /* If all have one size; else 0. */
    struct slice *keys; /* By id; or with a `key_size`, blocks of keys. */
    char *values;
    size_t value_size;
    size_t capacity;
    uint32_t count;
    struct arena key_bytes;
};

void table_init(struct table *table, size_t value_size);

/* For keys of one size, which then take no more than that: they have no NUL, and lie as in an
 * array. */
void table_init_fixed(struct table *table, size_t key_size, size_t value_size);
void table_deinit(struct table *table);

/* Forgets every key. Ids start again at 0. */
void table_clear(struct table *table);

/* The key's id, or TABLE_MISSING. The hash is that of hash_bytes. */
uint32_t table_find_hashed(const struct table *table, struct slice key, uint64_t hash);

/* Adds a key that is not there yet, with a zeroed value. */
uint32_t table_add_hashed(struct table *table, struct slice key, uint64_t hash);

static inline uint32_t table_find(const struct table *table, struct slice key)
{
    return table_find_hashed(table, key, hash_bytes(key));
}

/* Finds the key or adds it. */
uint32_t table_intern(struct table *table, struct slice key);
uint32_t table_intern_hashed(struct table *table, struct slice key, uint64_t hash);

/* Likewise, but a new key is not copied. It must outlast the table, and is not aligned for it. */
uint32_t table_intern_borrowed(struct table *table, struct slice key);

enum {
    TABLE_BATCH_SIZE = 32
};

/* Up to TABLE_BATCH_SIZE keys in order, so that their cache misses overlap. Not for fixed keys. */
void table_find_batch(const struct table *table, const struct slice *keys, size_t count,
                      uint32_t *ids);
void table_intern_batch(struct table *table, const struct slice *keys, size_t count, uint32_t *ids);

/*
 * As table_intern, for keys that mostly have a `home` to themselves: a number that starts at 0,
 * lies outside this table, and is always the same one for a given key. The first key to come takes
 * the home and is never hashed, which spares a cache miss. Only this function finds such keys.
 */
uint32_t table_intern_at_home(struct table *table, struct slice key, uint32_t *home);

/* In a table with fixed keys of that type. */
#define TABLE_KEY(type, table, id)                                             \
    ((const type *)(const void *)(table)->keys[(id) / TABLE_BLOCK_SIZE].data + \
     (id) % TABLE_BLOCK_SIZE)

/* Unless it is fixed or borrowed, it is aligned to 8 bytes, with a NUL after it. */
static inline struct slice table_key(const struct table *table, uint32_t id)
{
    if (!table->key_size)
        return table->keys[id];
    const char *block = table->keys[id / TABLE_BLOCK_SIZE].data;
    return (struct slice){block + id % TABLE_BLOCK_SIZE * table->key_size, table->key_size};
}

static inline void *table_value(const struct table *table, uint32_t id)
{
    return table->values + (size_t)id * table->value_size;
}

/* The key's value, zeroed if the key is new. */
static inline void *table_at(struct table *table, struct slice key)
{
    uint32_t id = table_intern(table, key);
    return table_value(table, id);
}

/* The key's value, or NULL. */
static inline void *table_get(const struct table *table, struct slice key)
{
    uint32_t id = table_find(table, key);
    return id == TABLE_MISSING ? NULL : table_value(table, id);
}

/* All ids, in the order of their keys' bytes. The caller frees them. */
uint32_t *table_sorted_ids(const struct table *table);

/* Roughly the bytes in use, for caches that bound themselves. */
size_t table_footprint(const struct table *table);

#endif
