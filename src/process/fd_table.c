#include "process/fd_table.h"

#include <stdlib.h>

#include "util/memory.h"

struct fd_table *fd_table_create(const struct fd_table *original)
{
    struct fd_table *table = must_calloc(1, sizeof *table);
    table->users = 1;
    if (!original)
        return table;

    table->entries = must_calloc(original->size, sizeof *table->entries);
    table->size = original->size;
    if (table->size)
        memcpy(table->entries, original->entries, table->size * sizeof *table->entries);
    table->comm = original->comm;
    if (original->creations_in_flight)
        fd_table_doubt_free(table);
    return table;
}

void fd_table_release(struct fd_table *table)
{
    if (!table || --table->users)
        return;
    free(table->entries);
    free(table);
}

struct fd_entry fd_table_get(const struct fd_table *table, int32_t fd)
{
    return fd >= 0 && (size_t)fd < table->size ? table->entries[fd] : (struct fd_entry){0};
}

void fd_table_set(struct fd_table *table, int32_t fd, struct fd_entry entry)
{
    if (fd < 0 || fd > MAX_TRACKED_FD)
        return;
    RESERVE_ZEROED(table->entries, table->size, (size_t)fd + 1);
    table->entries[fd] = entry;
}

/* Deducing numbers is for programs with few descriptors, and must not slow those with many. */
static size_t deducible_size(const struct fd_table *table)
{
    enum {
        MAX_DEDUCED_FD = 255
    };
    return table->size <= MAX_DEDUCED_FD ? table->size : MAX_DEDUCED_FD + 1;
}

void fd_table_mark_open_below(struct fd_table *table, int32_t fd)
{
    for (size_t below = 0; below < deducible_size(table) && below < (size_t)fd; below++)
        if (table->entries[below].state != FD_OPEN)
            table->entries[below] = (struct fd_entry){.state = FD_OPEN};
}

int32_t fd_table_next_free(const struct fd_table *table)
{
    for (size_t fd = 0; fd < deducible_size(table); fd++)
        if (table->entries[fd].state != FD_OPEN)
            return table->entries[fd].state == FD_FREE ? (int32_t)fd : -1;
    return -1;
}

void fd_table_doubt_free(struct fd_table *table)
{
    for (size_t fd = 0; fd < deducible_size(table); fd++)
        if (table->entries[fd].state == FD_FREE)
            table->entries[fd].state = FD_UNKNOWN;
}

void fd_table_exec(struct fd_table *table, bool is_certain)
{
    for (size_t fd = 0; fd < table->size; fd++) {
        struct fd_entry *entry = &table->entries[fd];
        if (entry->state == FD_OPEN && entry->on_exec != EXEC_KEEPS)
            *entry = (struct fd_entry){
                .state = is_certain && entry->on_exec == EXEC_CLOSES ? FD_FREE : FD_UNKNOWN};
    }
}
