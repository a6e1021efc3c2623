/*
 * A position in a piece of text. Copy it to look ahead.
 *
 * A piece may end anywhere. Whoever would have read past its end, while more input follows,
 * marks it starved; the record is then parsed again when more has arrived. That is why the
 * result never depends on where the input was split.
 */
#ifndef INPUT_TEXT_CURSOR_H
#define INPUT_TEXT_CURSOR_H

#include <stdint.h>

#include "util/slice.h"

enum {
    MAX_LINE_SIZE = 1 << 20
};

struct text_piece {
    const char *end;
    bool ends_input;
    bool starved;
};

/* What perf's warnings say was lost. */
struct reported_loss {
    uint64_t events;
    uint64_t chunks;
    double percent;
};

struct text_cursor {
    const char *at;
    struct text_piece *piece;
    struct reported_loss loss; /* In the warnings passed so far. */
    /* A known frame block that was passed whole, so that its lines need no counting. */
    size_t block_size;
    size_t block_lines;
};

static inline struct slice cursor_rest(const struct text_cursor *cursor)
{
    return slice_between(cursor->at, cursor->piece->end);
}

static inline void cursor_hit_end(const struct text_cursor *cursor)
{
    cursor->piece->starved |= !cursor->piece->ends_input;
}

/* The next `size` bytes, or fewer at the end. */
static inline struct slice cursor_peek(const struct text_cursor *cursor, size_t size)
{
    struct slice ahead = slice_first(cursor_rest(cursor), size);
    if (ahead.size < size)
        cursor_hit_end(cursor);
    return ahead;
}

static inline bool cursor_sees(const struct text_cursor *cursor, char c)
{
    return cursor_peek(cursor, 1).size && *cursor->at == c;
}

static inline bool cursor_at_end(const struct text_cursor *cursor)
{
    return cursor_peek(cursor, 1).size == 0;
}

/* Takes the rest of the line, and returns it without its LF. Empty at the end. */
static inline struct slice cursor_take_line(struct text_cursor *cursor)
{
    struct slice line = cursor_rest(cursor);
    const char *line_feed = slice_find_char(line, '\n');
    if (!line_feed) {
        cursor_hit_end(cursor);
        cursor->at = cursor->piece->end;
        return line;
    }
    cursor->at = line_feed + 1;
    return slice_between(line.data, line_feed);
}

/* The line that cursor_take_line would return. */
static inline struct slice cursor_peek_line(struct text_cursor cursor)
{
    return cursor_take_line(&cursor);
}

/* Whether the line just taken, which was not empty, lacked its LF. */
static inline bool cursor_after_open_line(const struct text_cursor *cursor)
{
    return cursor->at == cursor->piece->end && cursor->at[-1] != '\n';
}

#endif
