/* Symbols that come as text. The table borrows its names from `text`, which is changed. */
#ifndef STACK_BINARY_SYMBOL_LIST_H
#define STACK_BINARY_SYMBOL_LIST_H

#include "stack/binary/symbol_table.h"
#include "util/buffer.h"

struct perf_map_entry {
    uint64_t start, size;
    struct slice name;
};

/* Takes one line off a perf map, and says whether it is an entry. */
bool take_perf_map_line(struct slice *rest, struct perf_map_entry *entry);

/* A JIT's /tmp/perf-PID.map: "START SIZE name". Lines of any other form are passed over. */
void parse_perf_map(struct buffer *text, struct symbol_table *table);

/*
 * /proc/kallsyms: "ADDRESS TYPE name [module]". `anchor` names a symbol that was at
 * `anchor_address` when recording, or is empty. If a reboot has moved it, the kernel's symbols are
 * moved to match, and those of modules, which move apart from it, are left out.
 */
void parse_kallsyms(struct buffer *text, struct slice anchor, uint64_t anchor_address,
                    struct symbol_table *table);

#endif
