#include "input/text/stack_block.h"

#include "input/text/frame_line.h"
#include "input/text/noise.h"

enum {
    MAX_STRAY_LINES = 64,
    LINES_AT_ONCE = 16,
    LINES_IN_FAST_CACHE = 1 << 12,
    NEW_STACKS_BEFORE_GIVING_UP = 16, /* Blocks are then not looked up until a stack repeats. */
};

struct stack_reader {
    struct text_parser *parser;
    const char *start;
    size_t line_count; /* In parser->stack_lines. */
    size_t depth;
    size_t stray_lines;
    size_t new_frames;     /* Lines that the cache did not have. */
    size_t last_new_frame; /* Its depth. */
    bool has_only_tail;
    bool expects_frames;

    bool is_refused;
};

static struct cached_line *cached_line(const struct stack_reader *reader, uint32_t id)
{
    return table_value(&reader->parser->cache.lines, id);
}

static uint32_t last_line(const struct stack_reader *reader)
{
    return reader->parser->stack_lines[reader->line_count - 1];
}

static void push_line(struct stack_reader *reader, uint32_t id)
{
    struct text_parser *parser = reader->parser;
    if (reader->line_count)
        successors_note(&cached_line(reader, last_line(reader))->successors, id);
    RESERVE(parser->stack_lines, parser->stack_line_capacity, reader->line_count + 1);
    parser->stack_lines[reader->line_count++] = id;
}

static uint32_t add_line(struct stack_reader *reader, struct slice line, enum line_kind kind)
{
    return text_cache_add_line(&reader->parser->cache, line, kind);
}

static void report(struct stack_reader *reader, enum problem cause, const char *start,
                   const struct text_cursor *after)
{
    batch_add_problem(&reader->parser->batch, cause, slice_between(start, after->at));
}

static void take_stack_line(struct stack_reader *reader, uint32_t id, struct slice line)
{
    if (cached_line(reader, id)->kind == LINE_FRAME) {
        /* With -F+addr, what looked like a one-line frame was the data address. */
        if (reader->has_only_tail)
            reader->line_count = reader->depth = 0;
        reader->has_only_tail = false;
        reader->expects_frames |= line.data[0] == '\t';

        reader->depth++;
    }
    push_line(reader, id);
}

/* Whether the input's last line, which has no LF, is only the start of a frame. */
static bool is_cut_frame(const struct stack_reader *reader, struct slice line)
{
    bool wants_binary = line.data[0] == '\t';
    if (reader->line_count && !reader->has_only_tail) {
        struct slice last = table_key(&reader->parser->cache.lines, last_line(reader));
        wants_binary = slice_ends(slice_trim_end(last), ")");
    }
    return wants_binary && !slice_ends(slice_trim_end(line), ")") && !is_source_line(line) &&
           (is_blank(line.data[0]) || is_frame_line(line)) && !is_certain_header(line);
}

/* Another program's output can land between frames. A damaged header must not pass for that. */
static bool is_stray_line(const struct stack_reader *reader, struct slice line)
{
    struct header header;
    return reader->expects_frames && reader->stray_lines < MAX_STRAY_LINES &&
           !slice_find(line, "syscalls:") && !is_harmless_line(line) &&
           !(header_parse(line, &header) && (header.is_certain || header.tid != UNKNOWN_ID));
}

/* Takes a line that is not in the cache. Returns false where the sample ends. */
static bool take_new_line(struct stack_reader *reader, struct text_cursor *cursor)
{
    struct text_cursor after = *cursor;
    struct slice line = take_line_without_warnings(&after, &reader->parser->batch.joined_lines);
    bool goes_on = false;

    if (line.size > MAX_LINE_SIZE) {
        if (!reader->expects_frames || !is_blank(line.data[0]))
            return false;
        report(reader, PROBLEM_LONG_LINE, cursor->at, &after);
        reader->is_refused = true;
    } else if (line.size && cursor_after_open_line(&after) && is_cut_frame(reader, line)) {
        report(reader, PROBLEM_CUT, cursor->at, &after);
        push_line(reader, add_line(reader, SLICE(TRUNCATION_LINE), LINE_FRAME));
    } else if (is_frame_line(line)) {
        reader->new_frames++;
        reader->last_new_frame = reader->depth;
        take_stack_line(reader, add_line(reader, line, LINE_FRAME), line);
        goes_on = true;
    } else if (slice_trim(line).size == 0 || is_sample_extra(line)) {
        /* The sample ends here. */
    } else if (reader->depth && is_source_line(line)) {
        take_stack_line(reader, add_line(reader, line, LINE_SOURCE), line);
        goes_on = true;
    } else if (is_stray_line(reader, line)) {
        report(reader, PROBLEM_UNKNOWN_LINE, cursor->at, &after);
        reader->stray_lines++;
        goes_on = true;
    } else {
        return false;
    }
    *cursor = after;
    return goes_on;
}

/* Returns false where the sample ends. */
static bool take_line(struct stack_reader *reader, struct text_cursor *cursor)
{
    struct text_parser *parser = reader->parser;
    if (cursor_at_end(cursor)) {
        if (reader->expects_frames && !reader->has_only_tail)
            batch_add(&parser->batch, ITEM_OPEN_END);
        return false;
    }

    struct text_cursor after = *cursor;
    struct slice line = cursor_take_line(&after);
    if (line.size == 0) {
        *cursor = after;
        return false;
    }
    struct known_header next;
    if (!reader->expects_frames && header_memo_recall(&parser->memo, line, &next))
        return false;

    uint32_t id = table_find(&parser->cache.lines, line);
    if (id == TABLE_MISSING || cursor_after_open_line(&after) ||
        (cached_line(reader, id)->kind == LINE_SOURCE && !reader->depth))
        return take_new_line(reader, cursor);
    take_stack_line(reader, id, line);
    *cursor = after;
    return true;
}

/* A new stack is mostly old frames in their old order. */
static void take_guessed_frames(struct stack_reader *reader, struct text_cursor *cursor)
{
    struct text_parser *parser = reader->parser;
    if (reader->line_count == 0 || reader->has_only_tail)
        return;

    const struct table *lines = &parser->cache.lines;
    const struct cached_line *cached = cached_line(reader, 0);
    struct slice rest = slice_first(cursor_rest(cursor), MAX_LINE_SIZE);
    size_t count = reader->line_count;
    size_t most = count + (MAX_STACK_DEPTH - reader->depth);
    for (uint32_t id = last_line(reader); count < most; count++) {
        id = guess(lines, cached[id].successors, rest);
        if (id == TABLE_MISSING || cached[id].kind != LINE_FRAME)
            break;
        RESERVE(parser->stack_lines, parser->stack_line_capacity, count + 1);
        parser->stack_lines[count] = id;
        rest = slice_after(rest, table_key(lines, id).size + 1);
    }
    reader->depth += count - reader->line_count;
    reader->line_count = count;
    cursor->at = rest.data;
}

/*
 * Guessing follows one cache miss after another, where these lookups overlap. Returns false if
 * there is no line with a tab, or one is not a known frame.
 */
static bool take_known_frames(struct stack_reader *reader, struct text_cursor *cursor)
{
    struct slice lines[LINES_AT_ONCE];
    size_t count = 0;
    struct slice rest = slice_first(cursor_rest(cursor), MAX_LINE_SIZE);
    for (const char *end; count < LINES_AT_ONCE && reader->depth + count < MAX_STACK_DEPTH &&
                          slice_starts(rest, "\t") && (end = slice_find_char(rest, '\n'));
         rest = slice_between(end + 1, slice_end(rest)))
        lines[count++] = slice_between(rest.data, end);

    uint32_t ids[LINES_AT_ONCE];
    table_find_batch(&reader->parser->cache.lines, lines, count, ids);
    for (size_t i = 0; i < count; i++) {
        if (ids[i] == TABLE_MISSING || cached_line(reader, ids[i])->kind != LINE_FRAME)
            return false;
        take_stack_line(reader, ids[i], lines[i]);
        cursor->at = slice_end(lines[i]) + 1;
    }
    return count > 0;
}

static void read_lines(struct stack_reader *reader, struct text_cursor *cursor, struct slice tail)
{
    if (tail.size) {
        push_line(reader, add_line(reader, tail, LINE_FRAME));
        reader->depth = 1;
        reader->has_only_tail = true;
    }
    for (const char *line = cursor->at; take_line(reader, cursor); line = cursor->at) {
        if (reader->depth > MAX_STACK_DEPTH || cursor->at - reader->start > MAX_STACK_TEXT_SIZE) {
            report(reader, PROBLEM_DEEP_STACK, line, cursor);
            reader->is_refused = true;
            return;
        }
        take_guessed_frames(reader, cursor);
        if (reader->expects_frames && reader->parser->cache.lines.count > LINES_IN_FAST_CACHE &&
            take_known_frames(reader, cursor))
            take_guessed_frames(reader, cursor);
    }
}

/* The usual shape: lines that start with a tab, then an empty one. Otherwise empty. */
static struct slice tab_block_at(const struct text_parser *parser, const struct text_cursor *cursor)
{
    struct slice rest = slice_first(cursor_rest(cursor), MAX_LINE_SIZE);
    size_t size = parser->scanner->tab_block_size(rest);
    return slice_first(rest, size && rest.data[size] == '\n' ? size : 0);
}

static struct cached_block *cached_block(const struct text_cache *cache, uint32_t id)
{
    return table_value(&cache->blocks, id);
}

static uint32_t pass_block(struct text_cache *cache, uint32_t id, struct text_cursor *cursor)
{
    if (cache->last_block < cache->blocks.count)
        successors_note(&cached_block(cache, cache->last_block)->successors, id);
    cache->last_block = id;

    const struct cached_block *block = cached_block(cache, id);
    cursor->block_size = table_key(&cache->blocks, id).size + 1;
    cursor->block_lines = block->line_count + 1;
    cursor->at += cursor->block_size;
    return block->stack;
}

static bool pass_split_block(struct text_parser *parser, struct text_cursor *cursor,
                             uint32_t *stack)
{
    struct block_splitter *splitter = &parser->cache.splitter;
    if (!split_block(splitter, parser->scanner, slice_first(cursor_rest(cursor), MAX_LINE_SIZE),
                     &cursor->block_size, &cursor->block_lines))
        return false;
    *stack = SPLIT_STACK + (uint32_t)splitter->block_count - 1;
    cursor->at += cursor->block_size;
    return true;
}

bool read_stack_block(struct text_parser *parser, struct text_cursor *cursor, struct slice tail,
                      bool expects_frames, uint32_t *stack)
{
    struct text_cache *cache = &parser->cache;
    struct slice block = {cursor->at, 0};
    uint64_t hash = 0;
    if (cursor_sees(cursor, '\t') && cache->new_in_a_row < NEW_STACKS_BEFORE_GIVING_UP) {
        uint32_t id = TABLE_MISSING;
        if (cache->last_block < cache->blocks.count)
            id = guess(&cache->blocks, cached_block(cache, cache->last_block)->successors,
                       cursor_rest(cursor));
        if (id == TABLE_MISSING) {
            block = tab_block_at(parser, cursor);
            hash = hash_bytes(block);
            id = table_find_hashed(&cache->blocks, block, hash);
        }
        if (id != TABLE_MISSING) {
            cache->new_in_a_row = 0;
            *stack = pass_block(cache, id, cursor);
            return true;
        }
    } else if (cursor_sees(cursor, '\t') && expects_frames &&
               pass_split_block(parser, cursor, stack)) {
        return true;
    }

    struct stack_reader reader = {parser, cursor->at, .expects_frames = expects_frames};
    size_t items_before = parser->batch.count;
    read_lines(&reader, cursor, tail);
    if (reader.is_refused || cursor->piece->starved)
        return false;

    if (reader.new_frames == 1 && reader.last_new_frame < reader.depth) {
        cache->splitter.lines_before = reader.last_new_frame;
        cache->splitter.lines_after = reader.depth - 1 - reader.last_new_frame;
    }
    struct slice lines = {(const char *)parser->stack_lines, reader.line_count * sizeof(uint32_t)};
    uint32_t known_stacks = cache->stacks.count;
    *stack = lines.size ? table_intern(&cache->stacks, lines) : CACHED_EMPTY_STACK;

    /* A block that had something to report has to be read again each time. */
    bool is_plain = parser->batch.count == items_before && !reader.has_only_tail &&
                    !cursor->loss.chunks && !(cursor->loss.percent > 0);
    /* Copying a block pays only if it comes back, so it must have come back once already. */
    bool is_repeat = *stack < known_stacks;
    if (lines.size)
        cache->new_in_a_row = is_repeat ? 0 : cache->new_in_a_row + 1;
    if (block.size && is_plain && is_repeat && cursor->at == slice_end(block) + 1) {
        uint32_t id = table_add_hashed(&cache->blocks, block, hash);
        uint32_t line_count = (uint32_t)parser->scanner->count_lines(block);
        *cached_block(cache, id) = (struct cached_block){*stack, line_count, {{id, id}}};
        cursor->at = block.data;
        pass_block(cache, id, cursor);
    }
    return true;
}
