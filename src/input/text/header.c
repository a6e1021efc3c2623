#include "input/text/header.h"

#include "util/number.h"

/*
 * A header is found by its anchor: a time, or else an event name. The parts before the anchor
 * are then read backwards, since only comm, which comes first, has no fixed form.
 */

enum {
    ANCHOR_SEARCH_LIMIT = 512,
    COMM_WIDTH = 16,
    /* Column widths, each with the blank that comes before it. */
    PERIOD_WIDTH = 11,
    LATENCY_CPU_WIDTH = 4,
    LATENCY_COMM_WIDTH = 8,
    ID_WIDTH = 6,
};

static struct slice take_first_word(struct slice *text)
{
    *text = slice_trim_start(*text);
    size_t size = 0;
    while (size < text->size && !is_blank(text->data[size]))
        size++;
    struct slice word = slice_first(*text, size);
    *text = slice_after(*text, size);
    return word;
}

/* Leaves `text` without blanks at its end. */
static struct slice take_last_word(struct slice *text)
{
    struct slice whole = slice_trim_end(*text);
    size_t start = whole.size;
    while (start && !is_blank(whole.data[start - 1]))
        start--;
    *text = slice_trim_end(slice_first(whole, start));
    return slice_after(whole, start);
}

static bool parse_id(struct slice word, int32_t *id)
{
    bool negative = slice_drop_prefix(&word, "-");
    uint64_t value;
    if (!take_decimal(&word, &value) || word.size || value > INT32_MAX)
        return false;
    *id = negative ? -(int32_t)value : (int32_t)value;
    return true;
}

static bool parse_ids(struct slice word, struct header *header)
{
    int32_t pid = UNKNOWN_ID;
    int32_t tid;
    if (slice_find_char(word, '/') && !parse_id(slice_split(&word, "/"), &pid))
        return false;
    if (!parse_id(word, &tid))
        return false;
    header->pid = pid;
    header->tid = tid;
    return true;
}

static bool parse_cpu(struct slice word, struct header *header)
{
    return slice_drop_prefix(&word, "[") && slice_drop_suffix(&word, "]") &&
           parse_id(word, &header->cpu);
}

static bool is_ids_or_cpu(struct slice word)
{
    struct header unused;
    return parse_ids(word, &unused) || parse_cpu(word, &unused);
}

static bool is_made_of(struct slice word, const char *alphabet)
{
    for (size_t i = 0; i < word.size; i++)
        if (!word.data[i] || !strchr(alphabet, word.data[i]))
            return false;
    return word.size > 0;
}

static void drop_time_of_day(struct slice *text)
{
    struct slice rest = *text;
    struct slice clock = take_last_word(&rest);
    if (clock.size < sizeof "00:00:00" || clock.data[2] != ':' ||
        !is_made_of(clock, "0123456789:."))
        return;
    struct slice date = take_last_word(&rest);
    if (date.size == sizeof "2000-01-01" - 1 && is_made_of(date, "0123456789-"))
        *text = rest;
}

static void drop_misc_flags(struct slice *text)
{
    struct slice rest = *text;
    if (!is_made_of(take_last_word(&rest), "KUHGgMESp"))
        return;
    struct slice before = rest;
    if (is_ids_or_cpu(take_last_word(&before)))
        *text = rest;
}

/* Without a time before it, only its width tells a period from a tid. */
static void take_period_from_end(struct slice *text, struct header *header)
{
    struct slice rest = *text;
    struct slice word = take_last_word(&rest);
    struct slice before = rest;
    struct slice previous = take_last_word(&before);
    bool follows_ids = !is_all_digits(previous) && is_ids_or_cpu(previous);
    if (is_all_digits(word) && (follows_ids || slice_end(word) - slice_end(rest) >= PERIOD_WIDTH) &&
        take_decimal(&word, &header->period))
        *text = rest;
}

/* -L prints the cpu without brackets. Only the columns tell that from a comm like "pool 7". */
static bool is_latency_cpu(struct slice word, struct slice before)
{
    ptrdiff_t width = slice_end(word) - slice_end(before);
    struct slice ids = take_last_word(&before);
    const char *slash = slice_find_char(ids, '/');
    ptrdiff_t column = (slash ? slash : slice_end(ids)) - before.data;
    return is_all_digits(word) && word.size < LATENCY_CPU_WIDTH && is_ids_or_cpu(ids) &&
           (slash || width == LATENCY_CPU_WIDTH) && before.size <= LATENCY_COMM_WIDTH &&
           column >= LATENCY_COMM_WIDTH + ID_WIDTH;
}

static struct slice without_guest_ids(struct slice comm)
{
    const char *vcpu = slice_starts(comm, "VM:") ? slice_find(comm, " VCPU:") : NULL;
    if (vcpu) {
        comm = slice_between(vcpu, slice_end(comm));
        take_first_word(&comm);
    }
    return slice_trim_start(comm);
}

/* Reads `text`, the start of a line up to its anchor, into a fresh header. */
static void parse_before_anchor(struct slice text, bool anchor_is_time, struct header *header)
{
    struct slice whole = text;
    struct slice none = {slice_end(text), 0};
    *header = (struct header){
        .event = none,
        .time_text = none,
        .payload = none,
        .time = UNKNOWN_TIME,
        .period = 1,
        .pid = UNKNOWN_ID,
        .tid = UNKNOWN_ID,
        .cpu = UNKNOWN_ID,
    };
    if (!anchor_is_time)
        take_period_from_end(&text, header);
    drop_time_of_day(&text);
    drop_misc_flags(&text);

    struct slice rest = text;
    struct slice word = take_last_word(&rest);
    header->is_latency_format = is_latency_cpu(word, rest) && parse_id(word, &header->cpu);
    if (header->is_latency_format || parse_cpu(word, header)) {
        text = rest;
        word = take_last_word(&rest);
    }
    if (parse_ids(word, header))
        text = rest;
    header->comm = without_guest_ids(slice_trim(text));
    size_t indent = (size_t)(slice_trim_start(whole).data - whole.data);
    header->is_one_line = indent && (header->comm.size ? indent + header->comm.size == COMM_WIDTH
                                                       : indent >= COMM_WIDTH);
}

static bool parse_time(struct slice word, uint64_t *time)
{
    return slice_drop_suffix(&word, ":") && slice_find_char(word, '.') &&
           take_seconds(&word, time) && word.size == 0;
}

static bool is_event_word(struct slice word)
{
    if (!slice_drop_suffix(&word, ":"))
        return false;
    for (size_t i = 0; i < word.size; i++)
        if (is_letter(word.data[i]))
            return true;
    return false;
}

/* As in "sched:sched_switch". Modifiers, as in "cycles:ppp", are too short to count. */
static bool is_tracepoint_name(struct slice event)
{
    static const char alphabet[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    struct slice system = slice_split(&event, ":");
    return is_made_of(system, alphabet) && is_made_of(event, alphabet) &&
           slice_find_char(event, '_');
}

/* Reads the event name or record kind that `text` starts with, if it does. */
static bool parse_event(struct slice text, struct header *header)
{
    text = slice_trim_start(text);
    bool is_side_band = slice_starts(text, "PERF_RECORD_");
    if (is_side_band || slice_starts(text, "DEFERRED CALLCHAIN")) {
        header->kind = is_side_band ? HEADER_SIDE_BAND : HEADER_DEFERRED_STACK;
        header->payload = text;
        header->is_certain = true;
        return true;
    }

    struct slice word = take_first_word(&text);
    struct slice name = slice_first(word, word.size - (word.size > 0));
    bool is_first_field = slice_starts(text, " 0x") && !slice_find_char(name, ':');
    if (!is_event_word(word) || is_first_field)
        return false;
    header->event = name;
    header->payload = text;
    header->is_certain = header->time != UNKNOWN_TIME || is_tracepoint_name(name);
    return true;
}

static void parse_after_time(struct slice text, struct header *header)
{
    header->payload = text;
    if (parse_event(text, header))
        return;

    struct slice rest = text;
    struct slice word = take_first_word(&rest);
    uint64_t period;
    if (!is_all_digits(word) || !take_decimal(&word, &period))
        return;
    /* A wider number is the address of a one-line sample. */
    if (parse_event(rest, header) || rest.data - text.data <= PERIOD_WIDTH + 2) {
        header->period = period;
        if (header->payload.data == text.data)
            header->payload = rest;
    }
}

/* As in the comm "1 [000] 1.0:" with no real time after it: what follows is as narrow as a tid. */
static bool ends_comm(struct slice line, struct slice time)
{
    struct slice rest = slice_between(slice_end(time), slice_end(line));
    struct slice next = take_first_word(&rest);
    return slice_end(time) - slice_trim_start(line).data <= MAX_COMM_SIZE &&
           time.size < sizeof "0.000000" && is_all_digits(next) &&
           slice_end(next) - slice_end(time) < PERIOD_WIDTH;
}

static bool parse_at_word(struct slice line, struct slice word, struct header *header)
{
    struct slice before = slice_between(line.data, word.data);
    uint64_t time;
    if (parse_time(word, &time)) {
        parse_before_anchor(before, true, header);
        header->time = time;
        header->time_text = slice_first(word, word.size - 1);
        parse_after_time(slice_between(slice_end(word), slice_end(line)), header);
        return !ends_comm(line, word);
    }
    if (!slice_ends(word, ":") && !slice_starts(word, "PERF_RECORD_") &&
        !slice_is(word, "DEFERRED"))
        return false;
    parse_before_anchor(before, false, header);
    return parse_event(slice_between(word.data, slice_end(line)), header);
}

bool header_parse(struct slice line, struct header *header)
{
    bool found = false;
    for (struct slice rest = line; rest.size && rest.data - line.data < ANCHOR_SEARCH_LIMIT;) {
        struct header candidate;
        if (!parse_at_word(line, take_first_word(&rest), &candidate))
            continue;

        /* An earlier anchor was part of comm, if all of it fits in one. */
        bool fits_comm = candidate.comm.size <= MAX_COMM_SIZE;
        if (!found || fits_comm || (candidate.is_certain && !header->is_certain))
            *header = candidate;
        found = true;
        if (header->is_certain && header->payload.data - header->comm.data > MAX_COMM_SIZE + 1)
            break;
        if (candidate.event.size)
            rest = candidate.payload;
    }
    /* perf's own comments quote the command line, which can hold anything. */
    return found && !(slice_starts(line, "#") && header->comm.size > MAX_COMM_SIZE) &&
           !slice_find(header->comm, "_val=");
}

bool header_parse_bare(struct slice text, struct header *header)
{
    parse_before_anchor(text, false, header);
    return header->comm.size <= MAX_COMM_SIZE &&
           (header->tid != UNKNOWN_ID || (header->comm.size && slice_ends(text, " ")));
}
