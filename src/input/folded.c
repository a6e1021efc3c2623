#include "input/folded.h"

#include <inttypes.h>

#include "input/encoding.h"
#include "input/folded_stack.h"
#include "input/text/header.h"
#include "util/number.h"

enum {
    SNIFF_SIZE = 4 << 10,
    SNIFFED_LINES = 3,
    READ_STEP = 256 << 10,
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

bool looks_folded(struct stream *stream)
{
    /* A header of perf's may end in a number too, and so may prose; but neither has a stack. */
    bool has_stack = false;
    bool has_words = false;
    size_t count = 0;
    for (struct slice rest = without_mark(stream_peek_lines(stream, SNIFF_SIZE)); rest.size;) {
        struct slice line = slice_trim_end(slice_split(&rest, "\n"));
        uint64_t weight;
        if (is_blank_or_comment(line))
            continue;
        if (is_blank(line.data[0]) || is_certain_header(line) || slice_find_char(line, '\0'))
            return has_stack && count >= SNIFFED_LINES;
        has_words |= slice_find_char(line, '\t') != NULL;
        if (!take_weight(&line, &weight))
            return has_stack;
        has_stack |= slice_find_char(line, ';') != NULL;
        has_words |= slice_find_char(line, ' ') != NULL;
        count++;
    }
    return has_stack || (count && !has_words);
}

static void deliver_line(const struct reading *reading, struct stack_parser *parser,
                         struct slice line, uint64_t weight)
{
    struct sample sample = {
        .cpu = UNKNOWN_ID,
        .type = store_add_event_type(reading->store, SLICE(FOLDED_EVENT)),
        .origin = {UNKNOWN_TIME, UNKNOWN_ID, UNKNOWN_ID,
                   store_add_string(reading->store, slice_split(&line, ";")), EMPTY_STACK},
        .period = weight,
    };
    sample.origin.stack = parse_folded_stack(parser, line);
    reading->samples.take_sample(reading->samples.context, &sample);
}

void folded_read(struct stream *stream, const struct reading *reading)
{
    struct stack_parser parser;
    stack_parser_init(&parser, reading->store, false);
    reading->health->folded_inputs++;

    uint64_t number = 0;
    for (struct slice lines; (lines = stream_peek_lines(stream, READ_STEP)).size;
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
                deliver_line(reading, &parser, line, weight);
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
    stack_parser_deinit(&parser);
}
