/* Inlined calls and source lines, from DWARF by libdw. */
#ifndef STACK_BINARY_DEBUG_INFO_H
#define STACK_BINARY_DEBUG_INFO_H

#include "stack/binary/early_dwarf.h"
#include "stack/binary/locate.h"

enum {
    MAX_INLINE_DEPTH = 128
};

/* One function at an address. The strings live as long as the debug_info, and may be NULL. */
struct source_scope {
    const char *function; /* Mangled, where the compiler gives that. */
    const char *file;
    uint64_t line;
};

/*
 * `file` is the wanted binary or its debug file, and must outlive the result. NULL if it has no
 * usable DWARF. What is there and cannot be read goes into health.
 */
struct debug_info *debug_info_create(const struct wanted_file *wanted, const struct elf_file *file,
                                     enum dwarf_use use, struct early_dwarf *early);
void debug_info_destroy(struct debug_info *info);

/* Whether the file's DWARF needs no other file, whose absence would have to be reported. */
bool is_dwarf_complete(const struct elf_file *file);

/* The bytes that it has unpacked. */
size_t debug_info_footprint(const struct debug_info *info);

/*
 * The functions at an address, innermost first: the inlined ones, then the real one. Returns how
 * many there are, which is at least 1. Files and lines are given only if they were asked for.
 */
size_t debug_info_scopes(struct debug_info *info, uint64_t address,
                         struct source_scope scopes[MAX_INLINE_DEPTH]);

#endif
