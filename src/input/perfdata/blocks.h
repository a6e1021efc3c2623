/*
 * Holds records while they wait to be ordered, in bounded memory. A round of a recording can be
 * as large as all of perf's buffers, so a file is mapped and its pages are dropped as they are
 * used, and a pipe's records spill into a scratch file.
 */
#ifndef INPUT_PERFDATA_BLOCKS_H
#define INPUT_PERFDATA_BLOCKS_H

#include <stdint.h>

#include "util/slice.h"

enum {
    HEAP_BLOCK_SIZE = 1 << 20
};

struct block {
    char *data; /* Moves when the block is sealed. */
    size_t size;
    uint64_t offset; /* Of `data` in the input; in compressed data, of a record near it. */
    bool is_decompressed;

    size_t users;
    bool is_mapped;
    uint64_t scratch_offset;
    size_t touched_start, touched_end;
    struct block *previous, *next; /* Among the mapped ones. */
};

struct blocks {
    struct block *mapped;
    struct block *spare;
    size_t heap_count;
    size_t touched_bytes;
    int scratch_fd;
    uint64_t scratch_size;
};

void blocks_init(struct blocks *blocks);

/* Every block must have been released. */
void blocks_deinit(struct blocks *blocks);

/* These give a block with one user. The first gives NULL, with errno set, on failure. */
struct block *blocks_map_file(struct blocks *blocks, int fd, size_t size);
struct block *blocks_allocate(struct blocks *blocks);

/* Says that an allocated block will get no more bytes, so that it may be spilled. */
void blocks_seal(struct blocks *blocks, struct block *block);

void blocks_release(struct blocks *blocks, struct block *block);

/* Says that these bytes are being read. They stay readable, but may cost a page fault again. */
void blocks_touch(struct blocks *blocks, struct block *block, size_t start, size_t size);

static inline struct slice block_bytes(const struct block *block)
{
    return (struct slice){block->data, block->size};
}

#endif
