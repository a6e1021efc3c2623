#include "input/folded.h"

#include <inttypes.h>

#include "input/encoding.h"
#include "input/folded_stack.h"
#include "input/text/header.h"
#include "input/text/noise.h"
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

struct folded_weight {
    uint64_t whole;
    int32_t billionths;
};

/* Takes " 12" or " 12.5" off the end, and leaves the stack, which may be empty. */
static bool take_weight(struct slice *line, struct folded_weight *weight)
{
    size_t start = line->size;
    while (start && !is_blank(line->data[start - 1]))
        start--;
    struct slice decimals = slice_after(*line, start);
    struct slice whole = slice_split(&decimals, ".");
    if (!start || !is_all_digits(whole) || (decimals.size && !is_all_digits(decimals)))
        return false;
    *line = slice_trim(slice_first(*line, start));
    if (!take_decimal(&whole, &weight->whole) || weight->whole > SUM_LIMIT)
        weight->whole = SUM_LIMIT;
    weight->billionths = (int32_t)take_billionths(&decimals);
    return true;
}

/* For a line without a weight: a stack that lost its own has a ';' with no blank after it. */
static bool may_be_title(struct slice line)
{
    const char *joint = slice_find_char(line, ';');
    return !joint || (joint + 1 < slice_end(line) && is_blank(joint[1]));
}

/* The lines of --format classic have the leaf first, and end in "ADDRESS;". */
static bool is_classic_stack(struct slice stack)
{
    uint64_t address;
    const char *blank = slice_find_last_char(stack, ' ');
    struct slice end = blank ? slice_between(blank + 1, slice_end(stack)) : SLICE("");
    return slice_is(stack, ";") || (take_hex(&end, &address) && slice_is(end, ";"));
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
        struct slice stack = line;
        struct folded_weight weight;
        if (is_blank_or_comment(line))
            continue;
        bool has_weight = take_weight(&stack, &weight) && !is_classic_stack(stack);
        bool is_title = !has_weight && count == 0 && may_be_title(line);
        bool is_indented = is_blank(line.data[0]) && stack.size && !is_title;
        if (is_indented || is_certain_header(line) || slice_find_char(line, '\0'))
            return has_stack && count >= SNIFFED_LINES;
        if (!has_weight && !is_title)
            return has_stack;
        has_words |= is_title || slice_find_char(line, '\t') || slice_find_char(stack, ' ');
        has_stack |= has_weight && slice_find_char(stack, ';');
        count += has_weight;
    }
    return has_stack || (count && !has_words);
}

struct folded_reader {
    const struct reading *reading;
    struct stack_parser parser;
    struct table residues; /* A thread's name and a stack -> int32_t */
    struct buffer filled;
};

static void deliver_line(struct folded_reader *reader, struct slice line,
                         struct folded_weight weight)
{
    const struct reading *reading = reader->reading;
    if (slice_ends(line, ";")) {
        buffer_set(&reader->filled, line);
        buffer_add(&reader->filled, SLICE("[unknown]"));
        line = buffer_slice(&reader->filled);
    }
    struct sample sample = {
        .cpu = UNKNOWN_ID,
        .type = store_add_event_type(reading->store, SLICE(FOLDED_EVENT)),
        .origin = {UNKNOWN_TIME, UNKNOWN_ID, UNKNOWN_ID,
                   store_add_string(reading->store, slice_split(&line, ";")), EMPTY_STACK},
        .period = weight.whole,
    };
    sample.origin.stack = parse_folded_stack(&reader->parser, line);
    if (weight.billionths) {
        const uint32_t key[] = {sample.origin.comm, sample.origin.stack};
        sample.period = round_with_carry(weight.whole, weight.billionths,
                                         table_at(&reader->residues, KEY_OF(key)));
        sample.residue = weight.billionths - (sample.period > weight.whole ? RESIDUE_UNIT : 0);
    }
    reading->samples.take_sample(reading->samples.context, &sample);
}

/* With 2>&1, perf's warnings come before the first stack. */
static void skip_title(struct health *health, struct slice line)
{
    health->skipped_titles++;
    add_loss_to_health(health, loss_in_warning(line));
}

void folded_read(struct stream *stream, const struct reading *reading)
{
    struct folded_reader reader = {.reading = reading};
    stack_parser_init(&reader.parser, reading->store, false);
    table_init(&reader.residues, sizeof(int32_t));
    reading->health->folded_inputs++;

    uint64_t number = 0;
    bool has_begun = false;
    for (struct slice lines; (lines = stream_peek_lines(stream, READ_STEP)).size;
         stream_skip(stream, lines.size)) {
        for (struct slice rest = lines; rest.size;) {
            struct slice line = without_mark(slice_trim_end(slice_split(&rest, "\n")));
            /* The weight of a line that was cut may have lost digits. */
            bool is_cut = !rest.size && !slice_ends(lines, "\n") && stream_damage(stream);
            struct folded_weight weight;
            number++;
            if (is_blank_or_comment(slice_trim(line)) || is_cut)
                continue;
            bool has_weight = take_weight(&line, &weight);
            has_begun |= has_weight;
            if (has_weight)
                deliver_line(&reader, line, weight);
            else if (!has_begun && may_be_title(line) && !slice_starts(line, "<<<<<<<"))
                skip_title(reading->health, line);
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
    buffer_deinit(&reader.filled);
    table_deinit(&reader.residues);
    stack_parser_deinit(&reader.parser);
}
