#include "source/text/noise.h"

#include "util/buffer.h"
#include "util/number.h"

enum reported {
    REPORTS_NOTHING,
    REPORTS_LOST_CHUNKS,
    REPORTS_LOST_PERCENT,
};

struct warning {
    const char *pattern; /* To the end of the line. '#' is a number; one '*' is anything. */
    bool blank_follows;
    enum reported reports; /* In its last number. */
};

static const struct warning warnings[] = {
    {"Warning:", false, REPORTS_NOTHING},
    {"Processed # events and lost # chunks!", true, REPORTS_LOST_CHUNKS},
    {"Processed # samples and lost #%!", true, REPORTS_LOST_PERCENT},
    {"Processed # samples and lost #% samples!", true, REPORTS_LOST_PERCENT},
    {"Check IO/CPU overload!", true, REPORTS_NOTHING},
    {"libtraceevent: *", false, REPORTS_NOTHING},
    {"  [syscalls:* not defined", false, REPORTS_NOTHING},
    {"/usr/bin/addr2line: *", false, REPORTS_NOTHING},
    {"addr2line: *", false, REPORTS_NOTHING},
    {"addr2line /*: could not read first record", false, REPORTS_NOTHING},
    {"BFD: *", false, REPORTS_NOTHING},
    {"'trace' not valid for * events. Ignoring.", false, REPORTS_NOTHING},
    {"Failed to open *, continuing without symbols", false, REPORTS_NOTHING},
};

/* The first bytes rule out nearly every position, which keeps one-line samples fast. */
static bool may_start_warning(struct slice text)
{
    const char *at = text.data;
    switch (at[0]) {
    case '\'':
    case 'W':
    case 'P':
    case 'C':
    case 'B':
    case 'F':
        return true;
    case 'l':
        return at[1] == 'i' && slice_starts(text, "libt");
    case 'a':
        return at[1] == 'd' && at[2] == 'd';
    case '/':
        return at[1] == 'u' && slice_starts(text, "/usr/bin/a");
    case ' ':
        return at[2] == '[' && slice_starts(text, "  [s");
    default:
        return false;
    }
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

struct sighting {
    const struct warning *warning;
    const char *start;
    uint64_t number;
};

static bool find_warning(struct slice line, struct sighting *sighting)
{
    line = slice_trim_end(line);
    for (size_t at = 0; at + 3 <= line.size; at++) {
        if (!may_start_warning(slice_after(line, at)))
            continue;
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

static void pass_warning(struct text_cursor *cursor, const struct sighting *sighting)
{
    struct reported_loss *loss = &cursor->loss;
    double percent = (double)sighting->number / (double)NANOSECONDS_PER_SECOND;
    if (sighting->warning->reports == REPORTS_LOST_CHUNKS)
        loss->chunks = saturating_add(loss->chunks, sighting->number / NANOSECONDS_PER_SECOND);
    if (sighting->warning->reports == REPORTS_LOST_PERCENT && percent > loss->percent)
        loss->percent = percent;
    if (sighting->warning->blank_follows && slice_trim(cursor_peek_line(*cursor)).size == 0)
        cursor_take_line(cursor);
}

struct slice take_line_without_warnings(struct text_cursor *cursor, struct arena *memory)
{
    struct slice line = cursor_take_line(cursor);
    struct buffer joined = {0};
    struct sighting sighting = {0};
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
