#include "source/folded.h"

#include <inttypes.h>
#include <stdlib.h>

#include "source/encoding.h"
#include "source/text/header.h"
#include "util/number.h"

enum {
    SNIFF_SIZE = 4 << 10,
    SNIFFED_LINES = 3,
    READ_STEP = 256 << 10,
    LONGEST_LINE = 16 << 20,
};

static bool is_blank_or_comment(struct slice line)
{
    return line.size == 0 || slice_starts(line, "# ") || slice_is(line, "#");
}

/* Takes " 12" or " 12.5" off the end. A fraction is rounded. */
static bool take_weight(struct slice *line, uint64_t *weight)
{
    size_t start = line->size;
    while (start && !is_blank(line->data[start - 1]))
        start--;
    struct slice number = slice_after(*line, start);
    struct slice whole = slice_split(&number, ".");
    *line = slice_trim_end(slice_first(*line, start));
    if (!is_all_digits(whole) || (number.size && !is_all_digits(number)))
        return false;
    if (!take_decimal(&whole, weight) || *weight > SUM_LIMIT)
        *weight = SUM_LIMIT;
    *weight = saturating_add(*weight, number.size && number.data[0] >= '5');
    return line->size && !slice_ends(*line, ";");
}

static struct slice without_mark(struct slice text)
{
    slice_drop_prefix(&text, UTF8_BYTE_ORDER_MARK);
    return text;
}

/* Whole lines, at least one if there is any. */
static struct slice peek_lines(struct stream *stream, size_t size)
{
    for (;; size *= 2) {
        struct slice text = stream_peek(stream, size);
        const char *last_break = slice_find_last_char(text, '\n');
        if (text.size < size || size >= LONGEST_LINE)
            return text;
        if (last_break)
            return slice_between(text.data, last_break + 1);
    }
}

bool looks_folded(struct stream *stream)
{
    /* A header of perf's may end in a number too, and so may prose; but neither has a stack. */
    bool has_stack = false;
    bool has_words = false;
    size_t count = 0;
    for (struct slice rest = without_mark(peek_lines(stream, SNIFF_SIZE)); rest.size;) {
        struct slice line = slice_trim_end(slice_split(&rest, "\n"));
        uint64_t weight;
        if (is_blank_or_comment(line))
            continue;
        if (is_blank(line.data[0]) || is_certain_header(line) || slice_find_char(line, '\0') ||
            !take_weight(&line, &weight))
            return has_stack && count >= SNIFFED_LINES;
        has_stack |= slice_find_char(line, ';') != NULL;
        has_words |= slice_find_char(line, ' ') != NULL;
        count++;
    }
    return has_stack || (count && !has_words);
}

struct folded_reader {
    const struct reading *reading;
    const struct event_type *type;
    struct table frames; /* A part of a line -> frame_id */
    frame_id stack[MAX_STACK_DEPTH];
};

static struct frame frame_of_part(struct store *store, struct slice part)
{
    struct frame frame = {.flags = FRAME_IS_NAMED};
    frame.flags |= slice_drop_suffix(&part, "_[k]") ? FRAME_KERNEL : 0U;
    frame.flags |= slice_drop_suffix(&part, "_[j]") ? FRAME_JIT : 0U;
    if (slice_is(part, "[unknown]"))
        return frame;
    bool is_placeholder = part.size > 2 && slice_starts(part, "[") &&
                          slice_find_char(part, ']') == slice_end(part) - 1 &&
                          !slice_find_char(part, '/');
    if (is_placeholder)
        frame.binary = store_add_string(store, slice_between(part.data + 1, slice_end(part) - 1));
    else
        frame.symbol = store_add_string(store, part);
    return frame;
}

static frame_id find_frame(struct folded_reader *reader, struct slice part)
{
    uint32_t known = reader->frames.count;
    uint32_t id = table_intern(&reader->frames, part);
    frame_id *frame = table_value(&reader->frames, id);
    struct store *store = reader->reading->store;
    if (id == known)
        *frame = slice_is(part, "[truncated]") ? TRUNCATED_FRAME
                                               : store_add_frame(store, frame_of_part(store, part));
    return *frame;
}

static void deliver_line(struct folded_reader *reader, struct slice line, uint64_t weight)
{
    struct store *store = reader->reading->store;
    size_t depth = 0;
    for (const char *joint; (joint = slice_find_last_char(line, ';'));
         line = slice_between(line.data, joint)) {
        if (depth == MAX_STACK_DEPTH)
            reader->stack[depth - 1] = TRUNCATED_FRAME;
        else
            reader->stack[depth++] = find_frame(reader, slice_between(joint + 1, slice_end(line)));
    }
    struct event event = {
        .kind = EVENT_SAMPLE,
        .cpu = UNKNOWN_ID,
        .type = reader->type,
        .origin = {UNKNOWN_TIME, UNKNOWN_ID, UNKNOWN_ID, store_add_string(store, line),
                   store_add_stack(store, (struct stack){reader->stack, depth})},
        .period = weight,
    };
    reader->reading->sink.take(reader->reading->sink.context, &event);
}

void folded_read(struct stream *stream, const struct reading *reading)
{
    struct folded_reader *reader = must_malloc(sizeof *reader);
    reader->reading = reading;
    reader->type = store_add_event_type(reading->store, SLICE(FOLDED_EVENT));
    table_init(&reader->frames, sizeof(frame_id));
    reading->health->folded_inputs++;

    uint64_t number = 0;
    for (struct slice lines; (lines = peek_lines(stream, READ_STEP)).size;
         stream_skip(stream, lines.size)) {
        for (struct slice rest = lines; rest.size;) {
            struct slice line = without_mark(slice_trim(slice_split(&rest, "\n")));
            /* The weight of a line that was cut may have lost digits. */
            bool is_cut = !rest.size && !slice_ends(lines, "\n") && stream_damage(stream);
            uint64_t weight;
            number++;
            if (is_blank_or_comment(line) || is_cut)
                continue;
            if (take_weight(&line, &weight))
                deliver_line(reader, line, weight);
            else
                health_add_unreadable(reading->health,
                                      "%s:%" PRIu64
                                      ": this line is not a folded stack and its weight",
                                      reading->name, number);
        }
    }
    if (stream_damage(stream))
        health_add_unreadable(reading->health, "%s:%" PRIu64 ": %s", reading->name, number,
                              stream_damage(stream));
    table_deinit(&reader->frames);
    free(reader);
}
