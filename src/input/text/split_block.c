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
    splitter->last_inner = table_intern(&splitter->runs, SLICE(""));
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
    free(splitter->sighted);
    free(splitter->blocks);
}

void block_splitter_restart(struct block_splitter *splitter)
{
    splitter->block_count = 0;
    if (table_footprint(&splitter->runs) > RUNS_LIMIT) {
        table_clear(&splitter->runs);
        add_empty_run(splitter);
    }
}

/* Such a line means the same wherever it stands. */
static bool parse_plain_frame(struct slice line, struct frame_line *frame)
{
    return parse_usual_frame_line(line, frame) && !holds_warning(line);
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
    struct frame_line frame;
    for (struct slice rest = text; rest.size; count++)
        if (count == LONGEST_RUN || !parse_plain_frame(slice_split(&rest, "\n"), &frame))
            return TABLE_MISSING;
    uint32_t id = table_add_hashed(&splitter->runs, text, hash);
    run_numbered(splitter, id)->line_count = count;
    return id;
}

static uint32_t find_run(struct block_splitter *splitter, struct slice text)
{
    if (!text.size)
        return 0;
    text.size--;
    uint64_t hash = hash_bytes(text);
    uint32_t id = table_find_hashed(&splitter->runs, text, hash);
    return id == TABLE_MISSING ? learn_run(splitter, text, hash) : id;
}

/* Counted from the nearer end, since stacks differ in depth. With its LF; empty if there is none.
 */
static struct slice expected_line(const struct block_splitter *splitter, struct slice block)
{
    bool is_near_leaf = splitter->lines_before <= splitter->lines_after;
    size_t skipped = is_near_leaf ? splitter->lines_before : splitter->lines_after;
    for (struct slice line; block.size; block.size -= line.size) {
        const char *joint = is_near_leaf
                                ? slice_find_char(block, '\n')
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

bool split_block(struct block_splitter *splitter, const struct scanner *scanner, struct slice text,
                 size_t *size, size_t *lines)
{
    if (splitter->failures++ >= PATIENCE && splitter->failures % RETRY_STEP)
        return false;
    uint32_t inner =
        guess(&splitter->runs, run_numbered(splitter, splitter->last_inner)->successors, text);
    size_t guessed = inner == TABLE_MISSING ? 0 : table_key(&splitter->runs, inner).size;
    struct slice block =
        slice_first(text, guessed + scanner->tab_block_size(slice_after(text, guessed)));
    if (block.size == guessed || text.data[block.size] != '\n')
        return false;
    struct slice line = expected_line(splitter, block);
    if (!line.size)
        return false;
    if (!guessed || line.data != text.data + guessed + 1)
        inner = find_run(splitter, slice_between(block.data, line.data));
    uint32_t outer = find_run(splitter, slice_between(slice_end(line), slice_end(block)));

    RESERVE(splitter->blocks, splitter->block_capacity, splitter->block_count + 1);
    struct split_block *split = &splitter->blocks[splitter->block_count];
    if (inner == TABLE_MISSING || outer == TABLE_MISSING ||
        !parse_plain_frame(slice_first(line, line.size - 1), &split->frame))
        return false;
    split->inner = inner;
    split->outer = outer;
    split->symbol_hash = hash_bytes(split->frame.symbol);
    splitter->block_count++;
    splitter->failures = 0;
    successors_note(&run_numbered(splitter, splitter->last_inner)->successors, inner);
    splitter->last_inner = inner;
    *size = block.size + 1;
    *lines =
        run_numbered(splitter, inner)->line_count + run_numbered(splitter, outer)->line_count + 2;
    return true;
}
