#include "input/text/noise.h"

#include <pthread.h>

#include "input/text/header.h"
#include "util/buffer.h"
#include "util/number.h"

/* Every pattern starts with this many plain bytes. */
enum {
    OPENING_SIZE = 5
};

enum reported {
    REPORTS_NOTHING,
    REPORTS_LOST_CHUNKS,
    REPORTS_LOST_PERCENT,
};

enum sequel {
    NOTHING_FOLLOWS,
    BLANK_FOLLOWS,
    MESSAGE_FOLLOWS, /* On the next line, whether it is known or not. */
};

struct warning {
    const char *pattern; /* To the end of the line. '#' is a number; one '*' is anything. */
    enum sequel sequel;
    enum reported reports; /* In its last number. */
};

static const struct warning warnings[] = {
    {"Warning:", MESSAGE_FOLLOWS, REPORTS_NOTHING},
    {"Processed # events and lost # chunks!", BLANK_FOLLOWS, REPORTS_LOST_CHUNKS},
    {"Processed # samples and lost #%!", BLANK_FOLLOWS, REPORTS_LOST_PERCENT},
    {"Processed # samples and lost #% samples!", BLANK_FOLLOWS, REPORTS_LOST_PERCENT},
    {"Check IO/CPU overload!", BLANK_FOLLOWS, REPORTS_NOTHING},
    {"Found # unknown events!", BLANK_FOLLOWS, REPORTS_NOTHING},
    {"Is this an older tool *?", BLANK_FOLLOWS, REPORTS_NOTHING},
    {"If that is not the case, *.org.", BLANK_FOLLOWS, REPORTS_NOTHING},
    {"libtraceevent: *", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"  [syscalls:* not defined", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"/usr/bin/addr2line: *", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"addr2line: *", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"addr2line /*: could not read first record", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"BFD: *", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"'trace' not valid for * events. Ignoring.", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"Failed to open *, continuing without symbols", NOTHING_FOLLOWS, REPORTS_NOTHING},
    {"no symbols found in *, maybe install a debug package?", NOTHING_FOLLOWS, REPORTS_NOTHING},
};

/* For each byte value, bit N is set if a pattern has it in position N. */
static uint8_t opening_positions[256];
static pthread_once_t opening_positions_once = PTHREAD_ONCE_INIT;

static void find_opening_positions(void)
{
    for (size_t i = 0; i < COUNT_OF(warnings); i++)
        for (size_t position = 0; position < OPENING_SIZE; position++)
            opening_positions[(uint8_t)warnings[i].pattern[position]] |= (uint8_t)(1U << position);
}

/* Numbers come back in billionths. */
static bool matches(const char *pattern, struct slice text, uint64_t *last_number)
{
    for (; *pattern; pattern++) {
        if (*pattern == '*')
            return slice_ends(text, pattern + 1);
        if (*pattern == '#') {
            if (!take_seconds(&text, last_number))
                return false;
        } else if (text.size && text.data[0] == *pattern) {
            text = slice_after(text, 1);
        } else {
            return false;
        }
    }
    return text.size == 0;
}

struct warning_match {
    const struct warning *warning;
    const char *start;
    uint64_t number;
};

static bool find_warning(struct slice line, struct warning_match *sighting)
{
    line = slice_trim_end(line);
    /* No pattern ends in a parenthesis, as frames do, and those that end in '*' have a colon. */
    if (slice_ends(line, ")") && !slice_find_char(line, ':'))
        return false;

    pthread_once(&opening_positions_once, find_opening_positions);
    /* Bit N says that the last N + 1 bytes could open a pattern. That rules out nearly all. */
    unsigned openings = 0;
    for (size_t end = 0; end < line.size; end++) {
        openings = (openings << 1 | 1) & opening_positions[(uint8_t)line.data[end]];
        if (!(openings >> (OPENING_SIZE - 1)))
            continue;
        size_t at = end + 1 - OPENING_SIZE;
        struct slice before = slice_first(line, at);
        for (const struct warning *known = warnings; known < warnings + COUNT_OF(warnings);
             known++) {
            if (!matches(known->pattern, slice_after(line, at), &sighting->number))
                continue;
            /* The program's own text comes after "_val=", or in quotes. */
            bool is_open_ended = slice_ends(slice_of(known->pattern), "*");
            if (slice_find(before, "_val=") || (is_open_ended && slice_find_char(before, '"')))
                return false;
            sighting->warning = known;
            sighting->start = line.data + at;
            return true;
        }
    }
    return false;
}

bool holds_warning(struct slice text)
{
    struct warning_match sighting;
    return find_warning(text, &sighting);
}

static bool starts_with_warning(struct slice line, struct warning_match *sighting)
{
    return find_warning(line, sighting) && sighting->start == line.data;
}

static void add_reported(struct reported_loss *loss, const struct warning_match *sighting)
{
    double percent = (double)sighting->number / (double)NANOSECONDS_PER_SECOND;
    if (sighting->warning->reports == REPORTS_LOST_CHUNKS)
        loss->chunks = saturating_add(loss->chunks, sighting->number / NANOSECONDS_PER_SECOND);
    if (sighting->warning->reports == REPORTS_LOST_PERCENT && percent > loss->percent)
        loss->percent = percent;
}

struct reported_loss loss_in_warning(struct slice line)
{
    struct reported_loss loss = {0};
    struct warning_match sighting = {0};
    if (find_warning(line, &sighting))
        add_reported(&loss, &sighting);
    return loss;
}

void add_loss_to_health(struct health *health, struct reported_loss loss)
{
    health->lost_events = saturating_add(health->lost_events, loss.events);
    health->lost_chunks = saturating_add(health->lost_chunks, loss.chunks);
    if (loss.percent > health->lost_percent)
        health->lost_percent = loss.percent;
}

/* The cursor stands after the warning's first line. */
static void pass_warning(struct text_cursor *cursor, const struct warning_match *sighting)
{
    add_reported(&cursor->loss, sighting);
    enum sequel sequel = sighting->warning->sequel;
    if (sequel == NOTHING_FOLLOWS)
        return;
    struct slice next = cursor_peek_line(*cursor);
    struct warning_match known;
    if (sequel == BLANK_FOLLOWS ? slice_trim(next).size == 0
                                : !starts_with_warning(next, &known) && !is_certain_header(next))
        cursor_take_line(cursor);
}

struct slice take_line_without_warnings(struct text_cursor *cursor, struct arena *memory)
{
    struct slice line = cursor_take_line(cursor);
    struct buffer joined = {0};
    struct warning_match sighting = {0};
    while (line.size <= MAX_LINE_SIZE && find_warning(line, &sighting)) {
        buffer_add(&joined, slice_between(line.data, sighting.start));
        pass_warning(cursor, &sighting);
        line = cursor_take_line(cursor);
    }
    if (joined.size) {
        buffer_add(&joined, line);
        line = arena_copy(memory, buffer_slice(&joined));
    }
    buffer_deinit(&joined);
    return line;
}

bool pass_warnings_within(struct text_cursor *cursor, size_t size, size_t *before)
{
    const char *start = cursor->at;
    struct warning_match sighting = {0};
    do {
        if ((size_t)(cursor->at - start) > size || cursor_at_end(cursor))
            return false;
    } while (!find_warning(slice_first(cursor_take_line(cursor), MAX_LINE_SIZE), &sighting));

    *before = (size_t)(sighting.start - start);
    pass_warning(cursor, &sighting);
    while (starts_with_warning(slice_first(cursor_peek_line(*cursor), MAX_LINE_SIZE), &sighting)) {
        cursor_take_line(cursor);
        pass_warning(cursor, &sighting);
    }
    return *before <= size;
}

/* As in "ana@build:~/src$ ", "[root@db1 ~]# ", "PS C:\work> " or a bare "$ ". */
static bool starts_with_prompt(struct slice line)
{
    for (size_t at = 0; at < line.size; at++) {
        char c = line.data[at];
        bool is_sign = c == '$' || c == '#' || c == '%' || c == '>';
        if (!is_sign || (at + 1 < line.size && line.data[at + 1] != ' '))
            continue;
        struct slice before = slice_first(line, at);
        return at == 0 || slice_starts(before, "PS ") || slice_find_char(before, '@') ||
               slice_find_char(before, '~');
    }
    return false;
}

bool is_harmless_line(struct slice line)
{
    line = slice_trim(line);
    return slice_starts(line, "#") || slice_starts(line, "```") || starts_with_prompt(line) ||
           slice_find(line, "perf script") || slice_find(line, "perf record");
}
