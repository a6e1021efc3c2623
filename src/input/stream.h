/* A sequence of bytes with look-ahead. Streams stack: each layer decodes the one below it. */
#ifndef INPUT_STREAM_H
#define INPUT_STREAM_H

#include "util/buffer.h"
#include "util/error.h"

enum {
    STREAM_MIN_FILL = 16
};

/* The first member of every layer. Layers live on the heap. */
struct stream {
    /* Gives 1 to `size` bytes, or 0 at the end. `size` is at least STREAM_MIN_FILL. */
    size_t (*fill)(struct stream *stream, char *out, size_t size);
    void (*release)(struct stream *stream); /* May be NULL. */
    struct stream *below;                   /* Owned. NULL in the bottom layer. */

    uint64_t given; /* By `fill`, so far. */
    struct buffer ahead;
    size_t ahead_taken;
    bool ended;
    struct error damage; /* Why this layer ended early; empty if it did not. */
};

/* No recording compresses this well, and reading on would take time and disk without end. */
#define BOMB_CAUSE \
    "the compressed data expands over 4,096 times; if it is sound, decompress it first"

static inline bool is_decompression_bomb(uint64_t packed_size, uint64_t size)
{
    return size > 64 << 20 && size / 4096 > packed_size;
}

/* Closes every layer. */
void stream_destroy(struct stream *stream);

/* The next `size` bytes, or all that remain, without taking them. Valid until the next call. */
struct slice stream_peek(struct stream *stream, size_t size);

/* Peeks at whole lines, about `size` bytes of them. A line over 16 MiB comes in pieces. */
struct slice stream_peek_lines(struct stream *stream, size_t size);

/* Takes bytes that stream_peek has shown. */
void stream_skip(struct stream *stream, size_t size);

/* Returns less than `size` only at the end. */
size_t stream_read(struct stream *stream, char *out, size_t size);

/* Why the stream ended early, or NULL. */
const char *stream_damage(const struct stream *stream);

#endif
