/* The table of functions that a Go program keeps for its own tracebacks, even when stripped. */
#ifndef STACK_BINARY_GO_SYMBOLS_H
#define STACK_BINARY_GO_SYMBOLS_H

#include "stack/binary/elf_symbols.h"

/* Adds nothing unless it is the 64-bit table of Go 1.18 or later. The names live in the file. */
void add_go_symbols(const struct elf_file *file, struct symbol_table *table);

bool is_go_binary(const struct elf_file *file);

/* The symbol of a function in assembly may have a suffix. `symbol` may be NULL. */
bool is_go_function(const struct symbol *symbol, const char *name);

#endif
