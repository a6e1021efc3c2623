/*
 * Reads a binary format in host byte order, at any alignment. A read past the end sets `overrun`,
 * which stays set, and gives zeros; so a parser can check once, when it is done.
 */
#ifndef UTIL_BYTE_CURSOR_H
#define UTIL_BYTE_CURSOR_H

#include <stdint.h>

#include "util/slice.h"

struct byte_cursor {
    struct slice rest;
    bool overrun;
};

static inline struct byte_cursor bytes_of(struct slice bytes)
{
    return (struct byte_cursor){bytes, false};
}

/* Empty on an overrun. */
static inline struct slice bytes_take(struct byte_cursor *in, uint64_t size)
{
    if (size > in->rest.size) {
        in->overrun = true;
        in->rest.size = 0;
        return in->rest;
    }
    struct slice taken = {in->rest.data, (size_t)size};
    in->rest = slice_after(in->rest, taken.size);
    return taken;
}

static inline struct slice bytes_take_array(struct byte_cursor *in, uint64_t count,
                                            size_t item_size)
{
    uint64_t size;
    return bytes_take(in, __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline void bytes_copy(struct byte_cursor *in, void *out, size_t size)
{
    struct slice bytes = bytes_take(in, size);
    if (bytes.size == size)
        memcpy(out, bytes.data, size);
    else
        memset(out, 0, size);
}

static inline uint8_t bytes_u8(struct byte_cursor *in)
{
    uint8_t value;
    bytes_copy(in, &value, sizeof value);
    return value;
}

static inline uint16_t bytes_u16(struct byte_cursor *in)
{
    uint16_t value;
    bytes_copy(in, &value, sizeof value);
    return value;
}

static inline uint32_t bytes_u32(struct byte_cursor *in)
{
    uint32_t value;
    bytes_copy(in, &value, sizeof value);
    return value;
}

static inline uint64_t bytes_u64(struct byte_cursor *in)
{
    uint64_t value;
    bytes_copy(in, &value, sizeof value);
    return value;
}

/* What precedes the first NUL of a padded field, or all of it. */
static inline struct slice before_nul(struct slice bytes)
{
    const char *nul = slice_find_char(bytes, '\0');
    return nul ? slice_between(bytes.data, nul) : bytes;
}

/* Takes a string and its NUL. */
static inline struct slice bytes_string(struct byte_cursor *in)
{
    struct slice text = before_nul(in->rest);
    bytes_take(in, text.size + 1);
    return text;
}

/* A cursor over `size` bytes at `offset`; overrun if they are not all there. */
static inline struct byte_cursor bytes_at(struct slice whole, uint64_t offset, uint64_t size)
{
    struct byte_cursor in = bytes_of(whole);
    bytes_take(&in, offset);
    struct slice part = bytes_take(&in, size);
    return (struct byte_cursor){part, in.overrun};
}

#endif
