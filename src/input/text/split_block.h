/*
 * Reads a sample's frames as one line between two known runs of lines.
 *
 * Where every stack is new, it mostly differs from an earlier one in a single frame: the leaf of a
 * CPU sample, or one caller. That frame is expected where it was last time, and is not worth
 * caching.
 */
#ifndef INPUT_TEXT_SPLIT_BLOCK_H
#define INPUT_TEXT_SPLIT_BLOCK_H

#include "input/text/frame_line.h"
#include "input/text/scan.h"
#include "input/text/successors.h"

struct split_block {
    uint32_t inner; /* Ids in `runs`. */
    uint32_t outer;
    struct frame_line frame;
    uint64_t symbol_hash;
};

struct cached_run {
    uint32_t line_count;
    struct successors successors; /* As inner runs of the next block. */
    bool is_resolved;
    bool ends_in_mark; /* Its outermost frame only says that the callers are missing. */
    uint32_t id;       /* In the store, */
    uint32_t newest;   /* as is this highest id among its frames. */
};

struct block_splitter {
    struct table runs; /* Plain frame lines, without the last LF -> struct cached_run */
    uint32_t last_inner;
    uint64_t *sighted;                /* The hashes of runs that were seen once. */
    size_t lines_before, lines_after; /* The last line that was new by itself. */
    unsigned failures;                /* In a row. */

    struct split_block *blocks; /* Of the current batch, whose text they borrow. */
    size_t block_count, block_capacity;
};

void block_splitter_init(struct block_splitter *splitter);
void block_splitter_deinit(struct block_splitter *splitter);

/* Call it before each batch. It forgets the blocks, and keeps the runs within their bound. */
void block_splitter_restart(struct block_splitter *splitter);

/*
 * Adds the block that `text` starts with to `blocks`, and gives its size and its lines, both with
 * the empty line after it. False if it is not of that shape. After many such, only some are tried.
 */
bool split_block(struct block_splitter *splitter, const struct scanner *scanner, struct slice text,
                 size_t *size, size_t *lines);

#endif
