/* Reads the memory of another process, a page at a time and only when it is asked for. */
#ifndef PROCESS_MEMORY_H
#define PROCESS_MEMORY_H

#include "util/buffer.h"

enum {
    MEMORY_PAGE_SIZE = 4096, /* No machine's is smaller, so one is readable whole or not at all. */
    MEMORY_PAGES = 64,       /* A stack of Python frames is scattered over dozens. */
};

/* A zeroed one is ready for memory_begin. */
struct memory {
    int32_t tid;
    uint64_t starts[MEMORY_PAGES]; /* Where each page is from. */
    char pages[MEMORY_PAGES][MEMORY_PAGE_SIZE];
};

/* Call at each stop, since what was read before may have changed. */
void memory_begin(struct memory *memory, int32_t tid);

bool memory_read(struct memory *memory, uint64_t address, void *into, size_t size);

/* Replaces the contents of `text`, with nothing if it is unreadable. After `limit` comes "...". */
void memory_read_string(struct memory *memory, uint64_t address, size_t limit, struct buffer *text);

#endif
