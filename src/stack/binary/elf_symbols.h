/* The symbols of an ELF file, wherever it keeps them. */
#ifndef STACK_BINARY_ELF_SYMBOLS_H
#define STACK_BINARY_ELF_SYMBOLS_H

#include "stack/binary/elf_file.h"
#include "stack/binary/symbol_table.h"

/* The address of a function or variable that the file defines; or 0. */
uint64_t elf_file_find(const struct elf_file *file, const char *name);

/*
 * Adds the functions of .symtab, .dynsym and MiniDebugInfo (.gnu_debugdata); or, where there are
 * no section headers, of the dynamic segment. Their names live as long as the file.
 * False if there is MiniDebugInfo that cannot be read.
 */
bool elf_file_add_symbols(struct elf_file *file, struct symbol_table *table);

#endif
