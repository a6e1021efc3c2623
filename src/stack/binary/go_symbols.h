/* The table of functions that a Go program keeps for its own tracebacks, even when stripped. */
#ifndef STACK_BINARY_GO_SYMBOLS_H
#define STACK_BINARY_GO_SYMBOLS_H

#include "stack/binary/elf_symbols.h"

/* A zeroed one is that of a file without Go code. */
struct go_table {
    struct slice bytes; /* Empty unless it is the 64-bit table of Go 1.18 or later. */
    /* Go's own code, without the C that is linked in. If the table is empty, all may be. */
    uint64_t code_start, code_end;
};

/* It lives in the file, as the names of its symbols do. */
struct go_table go_table_of(const struct elf_file *file);

static inline bool is_go_code(const struct go_table *go, uint64_t address)
{
    return address >= go->code_start && address < go->code_end;
}

void add_go_symbols(const struct go_table *go, struct symbol_table *table);

bool is_go_binary(const struct elf_file *file);

/* The symbol of a function in assembly may have a suffix. `symbol` may be NULL. */
bool is_go_function(const struct symbol *symbol, const char *name);

#endif
