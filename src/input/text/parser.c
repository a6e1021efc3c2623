#include "input/text/parser.h"

#include <stdlib.h>

#include "input/encoding.h"
#include "input/text/frame_line.h"
#include "input/text/noise.h"
#include "input/text/payload.h"
#include "input/text/raw_buffer.h"
#include "input/text/side_band.h"
#include "input/text/stack_block.h"
#include "util/number.h"

enum {
    SAME_THREAD_SEARCH = 16 << 10,
    PREFETCH_DISTANCE = 4 << 10,
    CACHE_LINE = 64,
    ARGUMENT_DIGITS = 8, /* perf pads a syscall's arguments to this many. */
};

void text_parser_init(struct text_parser *parser)
{
    *parser = (struct text_parser){.scanner = best_scanner()};
    text_cache_init(&parser->cache);
}

void text_parser_deinit(struct text_parser *parser)
{
    text_cache_deinit(&parser->cache);
    free(parser->batch.items);
    arena_deinit(&parser->batch.joined_lines);
    free(parser->stack_lines);
}

/* A sample being read. The cursor stands after its first line. */
struct sample_lines {
    const char *start;
    struct slice line;
    struct known_header known;
    struct slice comm_start_lines;
    uint32_t comm_end;
    struct line_shape *shape; /* Of its header's entry, if that was recalled. */
    struct slice time;        /* Set along with that. */
};

static bool frame_follows(const struct text_cursor *cursor)
{
    return is_frame_line(cursor_peek_line(*cursor));
}

static bool parse_confirmed_header(struct slice line, const struct text_cursor *cursor,
                                   struct header *header)
{
    if (header_parse(line, header))
        return header->is_certain || frame_tail_of(header->payload).size ||
               (!is_frame_line(line) && !slice_starts(line, "#") && frame_follows(cursor));

    struct slice tail = frame_tail_of(line);
    struct slice before = slice_between(line.data, tail.data);
    if (tail.size ? before.size <= MAX_COMM_SIZE : is_frame_line(line) || !frame_follows(cursor))
        return false;
    if (is_harmless_line(line) || !header_parse_bare(before, header))
        return false;
    header->payload = tail;
    return true;
}

static bool read_header(struct text_parser *parser, const struct text_cursor *cursor,
                        struct sample_lines *lines)
{
    struct known_header *known = &lines->known;
    struct header *header = &known->header;
    if (!parse_confirmed_header(lines->line, cursor, header))
        return false;

    /* Blanks that perf did not pad with belong to the name. */
    struct slice comm = header->comm;
    struct slice padded = slice_between(lines->line.data, slice_end(comm));
    size_t indent = lines->line.size - slice_trim_start(lines->line).size;
    known->is_indented = indent > (comm.size ? 0 : MAX_COMM_SIZE);
    bool has_own_blanks = comm.size && indent && padded.size <= MAX_COMM_SIZE &&
                          !header->is_latency_format && cursor_sees(cursor, '\t');
    if (has_own_blanks) {
        comm = padded;
        known->is_indented = false;
    }
    known->comm = table_intern(&parser->cache.comms, comm);
    known->type = text_cache_add_type(&parser->cache, header->event);

    bool depends_on_next_line = padded.size > header->comm.size && padded.size <= MAX_COMM_SIZE;
    if (!depends_on_next_line)
        header_memo_add(&parser->memo, lines->line, known);
    return true;
}

/* Moves the cursor past a raw buffer, if there is one. Returns the rest of its last line. */
static struct slice pass_raw_value(struct text_parser *parser, struct text_cursor *cursor,
                                   const struct sample_lines *lines, struct slice *fields)
{
    const char *mark = slice_find(*fields, "_val=");
    const char *name = mark ? slice_find_last_char(slice_between(fields->data, mark), ' ') : NULL;
    if (!name || !slice_starts(slice_between(name, mark), " __"))
        return slice_after(*fields, fields->size);

    struct slice value = slice_between(mark + strlen("_val="), slice_end(lines->line));
    *fields = slice_between(fields->data, name);
    uint64_t count = UINT64_MAX;
    const char *count_field = slice_find(*fields, " count=");
    if (count_field) {
        struct slice digits = slice_between(count_field + strlen(" count="), name);
        take_integer(&digits, &count);
    }

    /* The line may be a joined copy, but its end is where the cursor came from. */
    const char *line_end = cursor->at - !cursor_after_open_line(cursor);
    if (value.size <= (size_t)(line_end - lines->start))
        cursor->at = line_end - value.size;
    if (!skip_raw_buffer(cursor, count, &lines->known.header))
        batch_add(&parser->batch, ITEM_UNSURE_LEAF);
    return cursor_take_line(cursor);
}

/* Splits what follows the event name into the tracepoint's fields and a one-line frame. */
static struct slice take_tail(struct slice *fields, struct slice payload, enum syscall_phase phase)
{
    /* A path or buffer in quotes could pass for a frame. */
    const char *quote = phase == SYSCALL_ENTRY ? slice_find_last_char(payload, '"') : NULL;
    struct slice tail = frame_tail_of(quote ? slice_between(quote, slice_end(payload)) : payload);
    if (tail.size)
        *fields = slice_trim(slice_between(payload.data, tail.data));
    else if (phase == NOT_A_SYSCALL && slice_ends(*fields, ")") && is_frame_line(*fields))
        return *fields; /* Its padding was squeezed out. */
    return tail;
}

static bool ends_in_whole_argument(struct slice fields)
{
    const char *x = slice_find_last_char(fields, 'x');
    return x && slice_end(fields) - x > ARGUMENT_DIGITS;
}

static bool has_needed_args(const struct sample *sample, struct syscall_event role)
{
    /* No fields at all is -F-trace, and a bare 0 is the column of -F+addr. */
    if (!(role.syscall || role.is_raw) || sample->payload.bytes.size == 0 ||
        slice_is(sample->payload.bytes, "0"))
        return true;
    if (role.is_raw)
        return sample->arg_count > 0;
    return sample->arg_count >=
           (role.phase == SYSCALL_ENTRY ? syscall_needed_args(role.syscall) : 1);
}

static void add_sample(struct text_parser *parser, const struct sample_lines *lines,
                       const struct sample *sample, uint32_t stack)
{
    bool is_deferred = lines->known.header.kind == HEADER_DEFERRED_STACK;
    struct item *item = batch_add(&parser->batch, is_deferred ? ITEM_DEFERRED_STACK : ITEM_SAMPLE);
    item->sample.values = *sample;
    if (is_deferred) {
        struct slice rest = sample->payload.bytes;
        slice_split(&rest, "cookie: ");
        item->sample.cookie = 0;
        take_hex(&rest, &item->sample.cookie);
    }
    item->sample.type = lines->known.type;
    item->sample.comm = lines->known.comm;
    item->sample.stack = stack;
    item->sample.comm_end = lines->comm_end;
    item->sample.comm_start_lines = lines->comm_start_lines;
}

static void read_sample(struct text_parser *parser, struct text_cursor *cursor,
                        const struct sample_lines *lines)
{
    const struct header *header = &lines->known.header;
    struct syscall_event role =
        ((struct cached_type *)table_value(&parser->cache.types, lines->known.type))->role;

    struct slice fields = slice_trim(header->payload);
    struct slice tail = slice_first(fields, 0);
    bool is_unformatted = slice_starts(fields, UNFORMATTED_MARK);
    size_t whole_size = fields.size;
    if (is_unformatted)
        tail = frame_tail_of(pass_raw_value(parser, cursor, lines, &fields));
    bool had_raw_value = fields.size < whole_size;
    if (!had_raw_value && !cursor_sees(cursor, '\t'))
        tail = take_tail(&fields, header->payload, role.phase);

    struct sample sample = {
        .cpu = header->cpu,
        .origin = {.time = header->time, .pid = header->pid, .tid = header->tid},
        .period = header->period,
        .payload = text_payload(fields, role),
    };
    bool is_plain = role.phase != NOT_A_SYSCALL && decode_syscall_args(&sample, role);
    bool has_shape = is_plain && lines->shape && cursor_sees(cursor, '\t');

    /* A number at the very end of the input may have lost digits. */
    bool ends_in_number = cursor_after_open_line(cursor) && !tail.size && !had_raw_value;
    bool is_cut = ends_in_number && role.phase == SYSCALL_ENTRY && role.syscall &&
                  role.syscall->size_arg >= 0 &&
                  (is_unformatted || !ends_in_whole_argument(fields));
    bool is_readable = !is_cut && has_needed_args(&sample, role);
    if (!is_readable)
        batch_add_problem(&parser->batch, ends_in_number ? PROBLEM_CUT : PROBLEM_BAD_PAYLOAD,
                          slice_between(lines->start, cursor->at));

    bool expects_frames =
        !lines->known.is_indented || (ends_in_number && role.phase == SYSCALL_EXIT);
    uint32_t stack;
    if (!read_stack_block(parser, cursor, tail, expects_frames && is_readable, &stack) ||
        !is_readable)
        return;
    add_sample(parser, lines, &sample, stack);
    if (has_shape)
        line_shape_learn(lines->shape, lines->line, lines->time,
                         &parser->batch.items[parser->batch.count - 1], expects_frames);
}

/* Returns where the record's second line starts; or NULL if the first is not as expected. */
static const char *read_shaped_sample(struct text_parser *parser, struct text_cursor *cursor)
{
    unsigned index = header_memo_guess(&parser->memo);
    struct line_shape *shape = &parser->shapes[index];
    struct shaped_line line;
    if (!line_shape_read(shape, cursor_rest(cursor), &line))
        return NULL;
    parser->memo.last_match = index;
    const char *second_line = cursor->at += shape->size;
    uint32_t stack;
    if (read_stack_block(parser, cursor, (struct slice){second_line, 0}, shape->expects_frames,
                         &stack)) {
        struct item *item = batch_add(&parser->batch, ITEM_SAMPLE);
        line_shape_fill(shape, &line, item);
        item->sample.stack = stack;
    }
    return second_line;
}

static void read_record_body(struct text_parser *parser, struct text_cursor *cursor,
                             const struct sample_lines *lines)
{
    if (lines->known.header.kind == HEADER_SIDE_BAND)
        read_side_band(&parser->batch, cursor, lines->known.header.payload);
    else
        read_sample(parser, cursor, lines);
}

/* Whether the thread's next sample has the short name alone, with no line before it. */
static bool thread_goes_on_without(const struct text_cursor *cursor,
                                   const struct sample_lines *lines)
{
    const struct header *header = &lines->known.header;
    struct slice ahead = cursor_peek(cursor, SAME_THREAD_SEARCH);
    for (bool after_blank = false; ahead.size;) {
        struct slice line = slice_split(&ahead, "\n");
        struct header next;
        if (line.size && line.data[0] != '\t' && header_parse(line, &next) &&
            next.tid == header->tid)
            return after_blank && slice_equals(next.comm, header->comm);
        after_blank = slice_trim(line).size == 0;
    }
    return false;
}

/*
 * A comm with a line break puts a short line before the header. A stray short line looks the
 * same, so the thread's other samples decide: the next one here, and the earlier ones on delivery.
 */
static bool read_split_comm(struct text_parser *parser, struct text_cursor *cursor,
                            struct sample_lines *lines)
{
    struct text_cursor ahead = *cursor;
    const char *name = slice_trim_start(lines->line).data;
    if (name < lines->start || name >= cursor->at)
        return false;

    struct sample_lines rest = *lines;
    do {
        if (ahead.at - name > MAX_COMM_SIZE || cursor_at_end(&ahead))
            return false;
        rest.line = cursor_take_line(&ahead);
    } while (!is_certain_header(rest.line));

    read_header(parser, &ahead, &rest);
    struct slice end = rest.known.header.comm;
    struct slice comm = slice_between(name, end.size ? slice_end(end) : rest.line.data);
    if (comm.size > MAX_COMM_SIZE || (end.size && thread_goes_on_without(&ahead, &rest)))
        return false;

    rest.comm_start_lines = slice_between(lines->start, rest.line.data);
    rest.comm_end = rest.known.comm;
    rest.known.comm = table_intern(&parser->cache.comms, comm);
    rest.known.is_indented = rest.known.header.is_one_line = name > lines->start;
    *cursor = ahead;
    read_record_body(parser, cursor, &rest);
    return true;
}

static void read_other_line(struct text_parser *parser, struct text_cursor *cursor,
                            struct sample_lines *lines)
{
    struct slice line = lines->line;
    if (slice_trim(line).size == 0 || is_sample_extra(line))
        return;

    enum problem cause = PROBLEM_UNKNOWN_LINE;
    if (slice_find_char(line, '\0'))
        cause = PROBLEM_BINARY;
    else if (is_frame_line(line) && line.size > MAX_COMM_SIZE)
        cause = PROBLEM_STRAY_FRAME;
    else if (is_harmless_line(line) || read_split_comm(parser, cursor, lines))
        return;
    batch_add_problem(&parser->batch, cause, slice_between(lines->start, cursor->at));
}

/* Returns where its second line starts. */
static const char *read_any_record(struct text_parser *parser, struct text_cursor *cursor)
{
    struct sample_lines lines;
    lines.start = cursor->at;
    lines.comm_start_lines = (struct slice){cursor->at, 0};
    lines.comm_end = 0;
    lines.line = cursor_take_line(cursor);
    const char *second_line = cursor->at;

    /* A warning would have pushed the rest of this line onto the next. */
    bool is_known = lines.line.size <= MAX_LINE_SIZE &&
                    header_memo_recall(&parser->memo, lines.line, &lines.known);
    if (!cursor_sees(cursor, '\t') && (!is_known || holds_warning(lines.known.header.payload))) {
        cursor->at = lines.start;
        lines.line = take_line_without_warnings(cursor, &parser->batch.joined_lines);
        is_known = false;
    }
    /* Files that were saved one by one and then joined have a mark each. */
    bool has_mark = slice_drop_prefix(&lines.line, UTF8_BYTE_ORDER_MARK);
    lines.shape = NULL;
    if (is_known && !has_mark) {
        lines.shape = &parser->shapes[parser->memo.last_match];
        lines.time = header_memo_time(&parser->memo, lines.line);
    }

    if (lines.line.size > MAX_LINE_SIZE)
        batch_add_problem(&parser->batch, PROBLEM_LONG_LINE,
                          slice_between(lines.start, cursor->at));
    else if (is_known || read_header(parser, cursor, &lines))
        read_record_body(parser, cursor, &lines);
    else
        read_other_line(parser, cursor, &lines);
    return second_line;
}

/* Returns how many lines the record has. */
static size_t read_record(struct text_parser *parser, struct text_cursor *cursor)
{
    const char *second_line = read_shaped_sample(parser, cursor);
    if (!second_line)
        second_line = read_any_record(parser, cursor);
    struct slice uncounted = slice_between(second_line, cursor->at - cursor->block_size);
    return (second_line[-1] == '\n') + cursor->block_lines +
           (uncounted.size ? parser->scanner->count_lines(uncounted) : 0);
}

size_t text_parse(struct text_parser *parser, struct slice text, size_t limit, bool ends_input)
{
    struct batch *batch = &parser->batch;
    batch->count = batch->line_count = 0;
    arena_reset(&batch->joined_lines);
    if (text_cache_trim(&parser->cache)) {
        parser->memo = (struct header_memo){0};
        for (size_t i = 0; i < HEADER_MEMO_SIZE; i++)
            parser->shapes[i].size = parser->shapes[i].misses = 0;
    }

    struct text_piece piece = {slice_end(text), ends_input, false};
    const char *next = text.data;
    size_t prefetched = 0;
    while (next < text.data + limit) {
        /*
         * A mapped file comes straight from memory, and the processor's own prefetch stops at each
         * page.
         */
        for (size_t wanted = (size_t)(next - text.data) + PREFETCH_DISTANCE;
             prefetched < wanted && prefetched < text.size; prefetched += CACHE_LINE)
            __builtin_prefetch(text.data + prefetched);

        if (*next == '\n') {
            batch->line_count++;
            next++;
            continue;
        }
        struct text_cursor cursor = {.at = next, .piece = &piece};
        size_t items_before = batch->count;
        size_t lines = read_record(parser, &cursor);
        if (piece.starved) {
            batch->count = items_before;
            break;
        }
        if (cursor.loss.events || cursor.loss.chunks || cursor.loss.percent > 0)
            batch_add(batch, ITEM_LOSS)->loss = cursor.loss;
        batch->line_count += lines;
        next = cursor.at;
    }
    return (size_t)(next - text.data);
}
