/* A binary's sorted list of unwind entries, in the form that .eh_frame_hdr gives it. */
#ifndef STACK_BINARY_FDE_TABLE_H
#define STACK_BINARY_FDE_TABLE_H

#include "stack/binary/elf_file.h"

struct fde_table {
    /*
     * Pairs of int32_t: a function's start and its FDE, both from `base`. Empty if there are none.
     */
    struct slice entries;
    uint64_t base;
};

/* Indexes .eh_frame where there is no header, as in static binaries. Lives as long as `file`. */
struct fde_table fde_table_of(struct elf_file *file);

size_t fde_table_count(const struct fde_table *table);

/* The last entry that starts at or before `address`. False if there is none. */
bool fde_table_index(const struct fde_table *table, uint64_t address, size_t *index);

/* That entry, as its eight bytes. */
bool fde_table_find(const struct fde_table *table, uint64_t address, uint64_t *entry);

/* Where the function of that entry starts. */
bool fde_table_start(const struct fde_table *table, uint64_t address, uint64_t *start);

#endif
