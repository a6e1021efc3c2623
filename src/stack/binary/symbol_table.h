/* Finds the function at an address. Add symbols, finish, then look up. A zeroed one is empty. */
#ifndef STACK_BINARY_SYMBOL_TABLE_H
#define STACK_BINARY_SYMBOL_TABLE_H

#include <stdint.h>

#include "util/slice.h"

enum {
    MAX_NAME_ID = (1 << 29) - 1
};

struct symbol {
    uint64_t start;
    uint64_t end;     /* Excluded. */
    const char *name; /* Borrowed; ends in a NUL. */
    uint32_t age;     /* JIT code is replaced in place. Of overlapping symbols, the lowest wins. */
    uint32_t name_id : 29; /* For the table's owner to remember the name by. Starts as 0. */
    bool is_contested : 1; /* One of another age and name overlaps it. */
    bool is_local : 1;
    bool is_unsized : 1; /* Then `end` is only a bound, and the next symbol ends it. */
};

struct symbol_table {
    struct symbol *symbols;
    size_t count;
    size_t capacity;
    bool has_local_functions; /* Else there may be code between its symbols that none names. */
};

void symbol_table_deinit(struct symbol_table *table);
void symbol_table_add(struct symbol_table *table, struct symbol symbol);

/* Of several names for one address, keeps the public one: read, not __GI___libc_read. */
void symbol_table_finish(struct symbol_table *table);

/* NULL if no symbol covers the address. */
struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);

#endif
