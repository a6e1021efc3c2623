#include "input/text/split_block.h"

#include <stdlib.h>

#include "input/text/noise.h"
#include "model/store.h"

enum {
    RUNS_LIMIT = 8 << 20,
    LONGEST_RUN = MAX_STACK_DEPTH / 2 - 1,
    SIGHTED_COUNT = 1 << 12,
    PATIENCE = 256,
    RETRY_STEP = 16,
};

static void add_empty_run(struct block_splitter *splitter)
{
    table_intern(&splitter->runs, SLICE(""));
}

void block_splitter_init(struct block_splitter *splitter)
{
    *splitter = (struct block_splitter){.lines_after = SIZE_MAX};
    table_init(&splitter->runs, sizeof(struct cached_run));
    add_empty_run(splitter);
}

void block_splitter_deinit(struct block_splitter *splitter)
{
    table_deinit(&splitter->runs);
    arena_deinit(&splitter->frames);
    free(splitter->sighted);
    free(splitter->blocks);
}

void block_splitter_restart(struct block_splitter *splitter)
{
    splitter->block_count = 0;
    if (table_footprint(&splitter->runs) > RUNS_LIMIT) {
        table_clear(&splitter->runs);
        arena_reset(&splitter->frames);
        add_empty_run(splitter);
    }
}

bool is_worth_splitting(struct block_splitter *splitter)
{
    return splitter->failures++ < PATIENCE || splitter->failures % RETRY_STEP == 0;
}

/* Such a line means the same wherever it stands. */
static bool is_plain_frame(struct slice line)
{
    return is_frame_line(line) && !holds_warning(line);
}

static struct cached_run *run_numbered(const struct block_splitter *splitter, uint32_t id)
{
    return table_value(&splitter->runs, id);
}

/* Copying a run pays only if it comes back, so it must have come back once already. */
static uint32_t learn_run(struct block_splitter *splitter, struct slice text, uint64_t hash)
{
    if (!splitter->sighted)
        splitter->sighted = must_calloc(SIGHTED_COUNT, sizeof *splitter->sighted);
    uint64_t *sighted = &splitter->sighted[hash % SIGHTED_COUNT];
    if (*sighted != hash) {
        *sighted = hash;
        return TABLE_MISSING;
    }
    uint32_t count = 0;
    for (struct slice rest = text; rest.size; count++)
        if (count == LONGEST_RUN || !is_plain_frame(slice_split(&rest, "\n")))
            return TABLE_MISSING;
    uint32_t id = table_add_hashed(&splitter->runs, text, hash);
    run_numbered(splitter, id)->line_count = count;
    return id;
}

static uint32_t find_run(struct block_splitter *splitter, struct slice text)
{
    if (!text.size)
        return 0;
    uint64_t hash = hash_bytes(text);
    uint32_t id = table_find_hashed(&splitter->runs, text, hash);
    return id == TABLE_MISSING ? learn_run(splitter, text, hash) : id;
}

/* Counted from the nearer end, since stacks differ in depth. With its LF; empty if there is none. */
static struct slice expected_line(const struct block_splitter *splitter, struct slice block)
{
    bool is_near_leaf = splitter->lines_before <= splitter->lines_after;
    size_t skipped = is_near_leaf ? splitter->lines_before : splitter->lines_after;
    for (struct slice line; block.size; block.size -= line.size) {
        const char *joint = is_near_leaf ? slice_find_char(block, '\n')
                                         : slice_find_last_char(slice_first(block, block.size - 1), '\n');
        line = !joint         ? block
               : is_near_leaf ? slice_between(block.data, joint + 1)
                              : slice_between(joint + 1, slice_end(block));
        if (skipped-- == 0)
            return line;
        block.data += is_near_leaf ? line.size : 0;
    }
    return block;
}

size_t split_block(struct block_splitter *splitter, struct slice block)
{
    struct slice line = expected_line(splitter, block);
    if (!line.size)
        return 0;
    uint32_t inner = find_run(splitter, slice_between(block.data, line.data));
    uint32_t outer = find_run(splitter, slice_between(slice_end(line), slice_end(block)));
    line.size--;
    if (inner == TABLE_MISSING || outer == TABLE_MISSING || !is_plain_frame(line))
        return 0;
    splitter->failures = 0;
    RESERVE(splitter->blocks, splitter->block_capacity, splitter->block_count + 1);
    struct split_block *split = &splitter->blocks[splitter->block_count++];
    split->inner = inner;
    split->outer = outer;
    split->frame = frame_line_parse(line);
    split->symbol_hash = hash_bytes(split->frame.symbol);
    return run_numbered(splitter, inner)->line_count + 1 + run_numbered(splitter, outer)->line_count;
}
