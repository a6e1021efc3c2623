#include "input/text/raw_buffer.h"

#include "input/text/frame_line.h"
#include "input/text/noise.h"
#include "util/memory.h"
#include "util/number.h"

/*
 * The buffer's length is min(count, 63), unless a NUL cut it, the kernel was built with another
 * limit, or an editor changed the white space. So the length is tried first, and where it does
 * not fit, the lines within reach are judged by their shape.
 */

enum {
    DEFAULT_CAPTURE = 63,
    LARGEST_CAPTURE = 165,
    MAX_STRAY_BYTES = 2, /* An unterminated buffer runs on into the sample's next field. */
};

/* The frames that a write's stack starts with, from the leaf. The helpers came with glibc 2.41. */
enum wrapper {
    NO_WRAPPER,
    ARCH_HELPER,     /* __syscall_cancel_arch */
    INTERNAL_HELPER, /* __internal_syscall_cancel */
    OUTER_HELPER,    /* __syscall_cancel */
    UNNAMED_HELPER,  /* Perhaps one of those, which a stripped libc does not name. */
    PUBLIC_WRAPPER,
};

static enum wrapper wrapper_in(struct slice line)
{
    static const char *const names[] = {"write", "pwrite", "pwrite64"};
    struct frame_line frame = frame_line_parse(line);
    struct slice symbol = frame.symbol;
    if (symbol.size == 0)
        return slice_ends(frame.binary, "/libc.so.6") ? UNNAMED_HELPER : NO_WRAPPER;
    if (slice_find(symbol, "syscall"))
        return slice_find(symbol, "syscall_cancel_arch")       ? ARCH_HELPER
               : slice_find(symbol, "internal_syscall_cancel") ? INTERNAL_HELPER
               : slice_find(symbol, "syscall_cancel")          ? OUTER_HELPER
                                                               : PUBLIC_WRAPPER;

    symbol = slice_split(&symbol, "@");
    slice_drop_prefix(&symbol, "__GI_");
    slice_drop_prefix(&symbol, "__");
    slice_drop_prefix(&symbol, "libc_");
    slice_drop_suffix(&symbol, "_nocancel");
    return SLICE_ANY(slice_is, symbol, names) ? PUBLIC_WRAPPER : NO_WRAPPER;
}

/* Whether `next` would start a new stack, and not be the caller of the wrapper before it. */
static bool starts_anew(enum wrapper next, enum wrapper before)
{
    return next && (!before || (next <= before && next != UNNAMED_HELPER));
}

static bool is_empty(struct slice line)
{
    return slice_trim(line).size == 0;
}

/* A real next sample has the same columns, and is not far back in time. */
static bool is_next_header(struct slice line, const struct header *own)
{
    struct header next;
    if (!header_parse(line, &next) || !next.is_certain)
        return false;
    if (next.kind == HEADER_SIDE_BAND)
        return true;
    if ((own->tid == UNKNOWN_ID) != (next.tid == UNKNOWN_ID))
        return false;
    if (own->time == UNKNOWN_TIME || next.time == UNKNOWN_TIME)
        return own->time == next.time;
    return next.time >= own->time || own->time - next.time < NANOSECONDS_PER_SECOND;
}

/* Whether perf could have printed what follows a buffer that ends at the cursor. */
static bool can_end_at(struct text_cursor cursor, const struct header *header)
{
    struct slice rest = cursor_take_line(&cursor);
    if (!is_empty(rest)) {
        /* The column of -F+addr, the frame of a one-line sample, or both. */
        struct slice tail = frame_tail_of(rest);
        struct slice before = slice_trim(slice_between(rest.data, tail.data));
        if (rest.data[0] != ' ' || (before.size && !slice_is(before, "0")))
            return false;
        /* Under a header in column 0, it is a frame whose tab became spaces. */
        if (tail.size)
            return header->is_one_line || header->is_latency_format;
    }

    struct slice next = cursor_take_line(&cursor);
    if (is_frame_line(next))
        return true;
    if (is_empty(next))
        next = cursor_take_line(&cursor);
    if (is_empty(next) && cursor_at_end(&cursor))
        return true;
    /* The next header may be split by a line break in its comm. */
    return is_certain_header(next.size && next.size <= MAX_COMM_SIZE ? cursor_take_line(&cursor)
                                                                     : next);
}

/* What the lines between a buffer's first and its end look like. */
struct passed_lines {
    bool end_in_frames;
    enum wrapper last_wrapper; /* Among those frames. */
};

static struct passed_lines judge_passed_lines(struct slice buffer)
{
    struct passed_lines passed = {false, NO_WRAPPER};
    struct slice first = slice_split(&buffer, "\n");
    struct slice tail = frame_tail_of(first);
    if (tail.size && buffer.size == 0 && slice_ends(tail, ")") && wrapper_in(tail))
        return (struct passed_lines){true, wrapper_in(tail)};

    bool ends_in_line_feed = slice_ends(buffer, "\n");
    while (buffer.size) {
        struct slice line = slice_split(&buffer, "\n");
        if (is_frame_line(line) && is_blank(line.data[0])) {
            enum wrapper wrapper = wrapper_in(line);
            passed = (struct passed_lines){true, wrapper ? wrapper : passed.last_wrapper};
        } else if (!is_source_line(line)) {
            passed = (struct passed_lines){false, NO_WRAPPER};
        }
    }
    /* Then the stack's blank line was passed too, and what follows has to be a new sample. */
    if (ends_in_line_feed && !passed.last_wrapper)
        passed.end_in_frames = false;
    return passed;
}

enum fit {
    DOES_NOT_FIT,
    FITS,
    FITS_BOTH_WAYS,
};

static enum fit skip_by_length(struct text_cursor *cursor, size_t length,
                               const struct header *header)
{
    struct slice ahead = cursor_peek(cursor, length + MAX_STRAY_BYTES);
    if (ahead.size < length)
        return DOES_NOT_FIT;
    while (length < ahead.size && (uint8_t)ahead.data[length] < '\t')
        length++;

    struct slice buffer = slice_first(ahead, length);
    struct text_cursor end = *cursor;
    end.at += length;
    bool is_one_line = !slice_find_char(slice_first(buffer, length - (length > 0)), '\n');
    if (is_one_line && slice_is(cursor_peek(&end, 2), "\n\t")) {
        *cursor = end;
        return FITS;
    }
    if (!can_end_at(end, header))
        return DOES_NOT_FIT;

    /* After a NUL, the length can land on the end of a real frame by chance. */
    struct passed_lines passed = judge_passed_lines(buffer);
    struct text_cursor next = end;
    cursor_take_line(&next);
    struct slice next_line = cursor_peek_line(next);
    bool frames_follow = is_frame_line(next_line);
    bool wrapper_follows = frames_follow && starts_anew(wrapper_in(next_line), passed.last_wrapper);
    bool stack_is_apart = frames_follow && slice_ends(buffer, "\n");
    if (passed.last_wrapper && !wrapper_follows && !stack_is_apart)
        return DOES_NOT_FIT;

    *cursor = end;
    bool is_decided = stack_is_apart || wrapper_follows != (passed.last_wrapper != NO_WRAPPER);
    return passed.end_in_frames && !is_decided && !header->is_one_line ? FITS_BOTH_WAYS : FITS;
}

/* The fewest bytes that `text` can have had before its white space was changed. */
static size_t least_size(struct slice text)
{
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        size += !is_blank(text.data[i]);
    return size;
}

/* The last place within reach where a stack starts; else where the sample ends; else line 1. */
static void skip_by_shape(struct text_cursor *cursor, size_t reach, const struct header *header)
{
    struct text_cursor walk = *cursor;
    struct slice line = cursor_take_line(&walk);
    struct slice tail = frame_tail_of(line);
    cursor->at = tail.data;

    size_t passed = least_size(slice_between(line.data, tail.data));
    bool found_stack = false;
    bool in_frames = false;
    bool saw_wrapper = false;
    while (passed <= reach + MAX_STRAY_BYTES) {
        struct slice next = cursor_take_line(&walk);
        bool at_end = next.size == 0 && next.data == walk.at;
        if (at_end || is_next_header(next, header) || (tail.size && is_source_line(next))) {
            if (!found_stack)
                cursor->at = tail.data;
            return;
        }

        if (!header->is_one_line && is_frame_line(next)) {
            bool is_wrapper = wrapper_in(next) != NO_WRAPPER;
            bool starts_stack =
                in_frames ? is_wrapper && !saw_wrapper : !found_stack || passed <= DEFAULT_CAPTURE;
            if (starts_stack)
                cursor->at = slice_end(line);
            saw_wrapper = is_wrapper || (in_frames && saw_wrapper);
            found_stack = in_frames = true;
            tail = slice_after(next, next.size);
        } else {
            in_frames = in_frames && is_source_line(next);
            tail = frame_tail_of(next);
        }
        line = next;
        passed += 1 + least_size(slice_between(line.data, tail.data));
    }
}

/*
 * With 2>&1, one of perf's warnings may have landed in the buffer. Most often it is addr2line's,
 * right at the end, since perf looks up the stack's lines before it ends the header's.
 */
static enum fit skip_around_warnings(struct text_cursor *cursor, size_t length,
                                     const struct header *header)
{
    struct text_cursor resumed = *cursor;
    size_t before;
    if (!pass_warnings_within(&resumed, length + MAX_STRAY_BYTES, &before))
        return DOES_NOT_FIT;
    enum fit fit = skip_by_length(&resumed, before < length ? length - before : 0, header);
    if (fit == DOES_NOT_FIT && slice_is(cursor_peek(&resumed, 2), "\n\t"))
        fit = FITS;
    if (fit != DOES_NOT_FIT)
        *cursor = resumed;
    return fit;
}

bool skip_raw_buffer(struct text_cursor *cursor, uint64_t count, const struct header *header)
{
    if (slice_is(cursor_peek(cursor, strlen("ARRAY[")), "ARRAY[")) {
        /* Unprintable bytes, in hexadecimal. A program can write this too, but not at this size. */
        struct slice line = cursor_peek_line(*cursor);
        const char *bracket = slice_find_char(line, ']');
        size_t size = bracket ? (size_t)(bracket + 1 - line.data) : 0;
        if (size > count || size > DEFAULT_CAPTURE) {
            cursor->at += size;
            if (size < line.size)
                skip_around_warnings(cursor, 0, header);
            return true;
        }
    }

    size_t length = count < DEFAULT_CAPTURE ? (size_t)count : DEFAULT_CAPTURE;
    enum fit fit = skip_by_length(cursor, length, header);
    if (fit == DOES_NOT_FIT)
        fit = skip_around_warnings(cursor, length, header);
    if (fit == DOES_NOT_FIT)
        skip_by_shape(cursor, count < LARGEST_CAPTURE ? count : LARGEST_CAPTURE, header);
    return fit != FITS_BOTH_WAYS;
}
