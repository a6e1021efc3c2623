/*
 * A table for when there may be a record for each file or stack. As in util/table.h, ids count from
 * 0 in order of arrival. Each record is a struct that starts with its key, which has no padding.
 * They are kept in a packed array, so read that header for how long a pointer lasts.
 */
#ifndef UTIL_PACKED_TABLE_H
#define UTIL_PACKED_TABLE_H

#include <stdlib.h>

#include "util/id_index.h"
#include "util/memory.h"
#include "util/packed_array.h"

enum {
    LARGEST_PACKED_KEY = 48
};

struct packed_table {
    struct packed_array records;
    struct id_index index;
    size_t key_size;
    uint32_t count;
};

void packed_table_init(struct packed_table *table, size_t key_size, size_t record_size);
void packed_table_deinit(struct packed_table *table);

/* Frees what finds keys. From then on, records can only be reached by their ids. */
void packed_table_close(struct packed_table *table);

/* For a struct whose first member is `key`. */
#define PACKED_TABLE_INIT(table, type) \
    packed_table_init(table, sizeof((type *)NULL)->key, sizeof(type))

/* The key's id, or TABLE_MISSING. */
uint32_t packed_table_find(const struct packed_table *table, const void *key);

/* Finds the key, or adds a record that has nothing else. */
uint32_t packed_table_intern(struct packed_table *table, const void *key);

/* A home for each id of some other kind, as table_intern_at_home wants. A zeroed one is ready. */
struct homes {
    uint32_t *all;
    size_t count;
};

static inline void homes_deinit(struct homes *homes)
{
    free(homes->all);
}

static inline uint32_t *home_at(struct homes *homes, uint32_t id)
{
    RESERVE_ZEROED(homes->all, homes->count, (size_t)id + 1);
    return &homes->all[id];
}

/* As packed_table_intern_at_home; but TABLE_MISSING if another key has the home. */
uint32_t packed_table_try_home(struct packed_table *table, const void *key, uint32_t *home);

/* See table_intern_at_home. */
static inline uint32_t packed_table_intern_at_home(struct packed_table *table, const void *key,
                                                   uint32_t *home)
{
    uint32_t id = packed_table_try_home(table, key, home);
    return id != TABLE_MISSING ? id : packed_table_intern(table, key);
}

/* The key's record, to be changed in place until the next write. */
static inline void *packed_table_at(struct packed_table *table, const void *key)
{
    uint32_t id = packed_table_intern(table, key);
    return packed_array_at(&table->records, id);
}

#endif
