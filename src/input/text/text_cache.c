#include "input/text/text_cache.h"

#include <stdlib.h>

#include "input/text/frame_line.h"
#include "util/memory.h"

/* Blocks are large and cheap to rebuild from lines, so they have a bound of their own. */
enum {
    BLOCKS_LIMIT = 8 << 20,
    FIRST_LIMIT = 512 << 10,
    LAST_LIMIT = 32 << 20
};

enum {
    PREFETCH_DISTANCE = 4 /* In split blocks. A new symbol is a cache miss in the store. */
};

void text_cache_init(struct text_cache *cache)
{
    *cache = (struct text_cache){
        .of_stacks.limit = FIRST_LIMIT, .of_lines.limit = FIRST_LIMIT, .last_binary = SLICE("")};
    block_splitter_init(&cache->splitter);
    table_init(&cache->blocks, sizeof(struct cached_block));
    table_init(&cache->stacks, sizeof(struct cached_stack));
    table_init(&cache->lines, sizeof(struct cached_line));
    table_init(&cache->comms, sizeof(struct cached_name));
    table_init(&cache->types, sizeof(struct cached_type));
    table_intern(&cache->stacks, SLICE(""));
}

void text_cache_deinit(struct text_cache *cache)
{
    table_deinit(&cache->blocks);
    table_deinit(&cache->stacks);
    table_deinit(&cache->lines);
    table_deinit(&cache->comms);
    table_deinit(&cache->types);
    block_splitter_deinit(&cache->splitter);
    free(cache->frames);
}

static bool is_spent(struct allowance *allowance, const struct table *table, size_t more_bytes)
{
    if (table_footprint(table) + more_bytes <= allowance->limit)
        return false;
    bool may_grow = allowance->limit < LAST_LIMIT && allowance->known_again > table->count / 8;
    allowance->limit *= may_grow ? 2 : 1;
    return !may_grow;
}

bool text_cache_trim(struct text_cache *cache)
{
    /* Stacks that repeat are better looked up whole. */
    if (cache->split_known_again > cache->splitter.block_count / 2)
        cache->new_in_a_row = 0;
    cache->split_known_again = 0;
    block_splitter_restart(&cache->splitter);

    bool drops_lines = is_spent(&cache->of_lines, &cache->lines,
                                table_footprint(&cache->comms) + table_footprint(&cache->types));
    bool drops_stacks = is_spent(&cache->of_stacks, &cache->stacks, 0) || drops_lines;
    if (drops_stacks || table_footprint(&cache->blocks) > BLOCKS_LIMIT)
        table_clear(&cache->blocks);
    if (drops_stacks) {
        cache->of_stacks.known_again = 0;
        table_clear(&cache->stacks);
        table_intern(&cache->stacks, SLICE(""));
    }
    if (drops_lines) {
        cache->of_lines.known_again = 0;
        table_clear(&cache->lines);
        table_clear(&cache->comms);
        table_clear(&cache->types);
    }
    return drops_lines;
}

uint32_t text_cache_add_line(struct text_cache *cache, struct slice line, enum line_kind kind)
{
    uint32_t id = table_intern(&cache->lines, line);
    ((struct cached_line *)table_value(&cache->lines, id))->kind = kind;
    return id;
}

uint32_t text_cache_add_type(struct text_cache *cache, struct slice name)
{
    uint32_t known = cache->types.count;
    uint32_t id = table_intern(&cache->types, name);
    if (id == known)
        ((struct cached_type *)table_value(&cache->types, id))->role = syscall_event_of(name);
    return id;
}

static frame_id add_parsed_frame(struct text_cache *cache, const struct frame_line *line,
                                 uint64_t symbol_hash, struct store *store)
{
    string_id symbol = table_intern_hashed(&store->strings, line->symbol, symbol_hash);
    if (!slice_equals(line->binary, cache->last_binary)) {
        cache->of_last_binary = (struct frame){.binary = store_add_string(store, line->binary),
                                               .flags = frame_flags_of_binary(line->binary)};
        cache->last_binary = store_string(store, cache->of_last_binary.binary);
    }
    return store_add_frame(store, (struct frame){
                                      .address = line->address,
                                      .offset = line->offset,
                                      .symbol = symbol,
                                      .binary = cache->of_last_binary.binary,
                                      .flags = cache->of_last_binary.flags |
                                               (line->has_offset ? FRAME_HAS_OFFSET : 0) |
                                               (line->is_inlined ? FRAME_INLINED : 0),
                                  });
}

static frame_id add_frame(struct text_cache *cache, struct slice text, struct store *store)
{
    struct frame_line line = frame_line_parse(text);
    return add_parsed_frame(cache, &line, hash_bytes(line.symbol), store);
}

static void resolve_line(struct text_cache *cache, uint32_t id, struct store *store)
{
    struct cached_line *line = table_value(&cache->lines, id);
    struct slice text = table_key(&cache->lines, id);
    if (line->kind == LINE_FRAME) {
        uint32_t known = store->frames.count;
        line->id = add_frame(cache, text, store);
        cache->of_lines.known_again += line->id < known;
    } else {
        line->id = store_add_string(store, source_line_parse(text, &line->is_inlined));
    }
    line->is_resolved = true;
}

/* Fills `cache->frames`, and returns how many there are. */
static size_t resolve_frames(struct text_cache *cache, struct slice key, struct store *store)
{
    const uint32_t *line_ids = (const void *)key.data;
    size_t line_count = key.size / sizeof *line_ids;
    RESERVE(cache->frames, cache->frame_capacity, line_count);

    const struct cached_line *lines = (const void *)cache->lines.values;
    size_t depth = 0;
    for (size_t i = 0; i < line_count; i++) {
        const struct cached_line *line = &lines[line_ids[i]];
        if (!line->is_resolved)
            resolve_line(cache, line_ids[i], store);
        if (line->kind == LINE_FRAME) {
            cache->frames[depth++] = line->id;
        } else if (depth) {
            struct frame frame = *store_frame(store, cache->frames[depth - 1]);
            frame.source = line->id;
            frame.flags |= line->is_inlined ? FRAME_INLINED : 0;
            cache->frames[depth - 1] = store_add_frame(store, frame);
        }
    }
    return depth;
}

static bool is_cookie(const struct store *store, const struct frame *frame)
{
    return slice_is(store_string(store, frame->symbol), "(cookie)");
}

/* Whether, as the outermost, it only says that the callers are missing. */
static bool is_mark(const struct store *store, frame_id id)
{
    const struct frame *frame = store_frame(store, id);
    return frame->symbol == EMPTY_STRING ? frame->address == UINT64_MAX
                                         : is_cookie(store, frame) && frame->address;
}

static const struct cached_run *resolve_run(struct text_cache *cache, uint32_t id,
                                            struct store *store)
{
    struct cached_run *run = table_value(&cache->splitter.runs, id);
    if (run->is_resolved)
        return run;
    RESERVE(cache->frames, cache->frame_capacity, run->line_count);
    struct slice rest = table_key(&cache->splitter.runs, id);
    for (size_t i = 0; i < run->line_count; i++) {
        cache->frames[i] = add_frame(cache, slice_split(&rest, "\n"), store);
        run->newest = cache->frames[i] > run->newest ? cache->frames[i] : run->newest;
    }
    run->id = store_add_run(store, (struct stack){cache->frames, run->line_count});
    run->ends_in_mark = run->line_count && is_mark(store, cache->frames[run->line_count - 1]);
    run->is_resolved = true;
    return run;
}

static struct cached_stack add_stack(struct text_cache *cache, size_t depth, struct store *store,
                                     size_t *known_again)
{
    struct cached_stack stack = {.is_resolved = true};
    if (depth && is_mark(store, cache->frames[depth - 1])) {
        const struct frame *mark = store_frame(store, cache->frames[depth - 1]);
        stack.cookie = is_cookie(store, mark) ? mark->address : 0;
        cache->frames[depth - 1] = TRUNCATED_FRAME;
    }
    uint32_t known = store->stacks.count;
    stack.id = store_add_stack(store, (struct stack){cache->frames, depth});
    *known_again += stack.id < known;
    return stack;
}

static struct cached_stack resolve_split(struct text_cache *cache, size_t index,
                                         struct store *store)
{
    const struct split_block *split = &cache->splitter.blocks[index];
    if (index + PREFETCH_DISTANCE < cache->splitter.block_count) {
        id_index_prefetch(&store->strings.index, split[PREFETCH_DISTANCE].symbol_hash);
        __builtin_prefetch(split[PREFETCH_DISTANCE].frame.symbol.data);
    }
    const struct cached_run *inner = resolve_run(cache, split->inner, store);
    frame_id frame = add_parsed_frame(cache, &split->frame, split->symbol_hash, store);
    const struct cached_run *outer = resolve_run(cache, split->outer, store);
    bool ends_in_mark = outer->line_count ? outer->ends_in_mark : is_mark(store, frame);
    if (frame > inner->newest && frame > outer->newest && !ends_in_mark) {
        uint32_t known = store->stacks.count;
        stack_id id =
            store_add_stack_parts(store, (struct stack_parts){inner->id, frame, outer->id});
        cache->split_known_again += id < known;
        return (struct cached_stack){.is_resolved = true, .id = id};
    }
    struct stored_stack parts = {store_run(store, inner->id), frame, store_run(store, outer->id),
                                 (size_t)inner->line_count + 1 + outer->line_count};
    RESERVE(cache->frames, cache->frame_capacity, parts.depth);
    join_stack_parts(parts, cache->frames);
    return add_stack(cache, parts.depth, store, &cache->split_known_again);
}

struct cached_stack resolve_stack(struct text_cache *cache, uint32_t id, struct store *store)
{
    if (id >= SPLIT_STACK)
        return resolve_split(cache, id - SPLIT_STACK, store);
    struct cached_stack *stack = table_value(&cache->stacks, id);
    if (!stack->is_resolved)
        *stack = add_stack(cache, resolve_frames(cache, table_key(&cache->stacks, id), store),
                           store, &cache->of_stacks.known_again);
    return *stack;
}

const struct event_type *resolve_type(struct text_cache *cache, uint32_t id, struct store *store)
{
    struct cached_type *cached = table_value(&cache->types, id);
    if (!cached->type)
        cached->type = store_add_event_type(store, table_key(&cache->types, id));
    return cached->type;
}
