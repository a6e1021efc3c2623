/*
 * Reads the kernel's symbols on a second thread. The kernel formats /proc/kallsyms a line at a
 * time, which takes as long as unwinding thousands of samples.
 */
#ifndef STACK_BINARY_KERNEL_SYMBOLS_H
#define STACK_BINARY_KERNEL_SYMBOLS_H

#include "stack/binary/symbol_list.h"
#include "util/worker.h"

/* A zeroed one has nothing to give. It must not be moved. */
struct kernel_symbols {
    struct worker worker;
    int fd;
    struct slice anchor;
    uint64_t anchor_address;
    struct buffer text;
    struct symbol_table table;
};

/*
 * Takes over `fd`, which may be -1, and borrows the anchor of parse_kallsyms. It does not start on
 * a list that shows no symbols. Call it at most once.
 */
void kernel_symbols_start(struct kernel_symbols *symbols, int fd, struct slice anchor,
                          uint64_t anchor_address);
void kernel_symbols_deinit(struct kernel_symbols *symbols);

/* Waits for them, and moves them to the two, which are empty. False if there are none to come. */
bool kernel_symbols_take(struct kernel_symbols *symbols, struct buffer *text,
                         struct symbol_table *table);

#endif
