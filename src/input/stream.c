#include "input/stream.h"

#include <stdlib.h>

void stream_destroy(struct stream *stream)
{
    while (stream) {
        struct stream *below = stream->below;
        if (stream->release)
            stream->release(stream);
        buffer_deinit(&stream->ahead);
        free(stream);
        stream = below;
    }
}

static size_t fill(struct stream *stream, char *out, size_t size)
{
    size_t filled = stream->ended ? 0 : stream->fill(stream, out, size);
    stream->given += filled;
    const struct stream *bottom = stream;
    while (bottom->below)
        bottom = bottom->below;
    bool is_bomb = filled && is_decompression_bomb(bottom->given, stream->given);
    if (is_bomb)
        fail(&stream->damage, BOMB_CAUSE);
    stream->ended = filled == 0 || is_bomb;
    return filled;
}

static struct slice untaken(const struct stream *stream)
{
    return slice_after(buffer_slice(&stream->ahead), stream->ahead_taken);
}

struct slice stream_peek(struct stream *stream, size_t size)
{
    while (untaken(stream).size < size && !stream->ended) {
        buffer_drop_front(&stream->ahead, stream->ahead_taken);
        stream->ahead_taken = 0;
        size_t wanted = size - stream->ahead.size + STREAM_MIN_FILL;
        stream->ahead.size += fill(stream, buffer_room(&stream->ahead, wanted), wanted);
    }
    return slice_first(untaken(stream), size);
}

void stream_skip(struct stream *stream, size_t size)
{
    stream->ahead_taken += size;
}

size_t stream_read(struct stream *stream, char *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        size_t step = untaken(stream).size;
        if (step == 0 && size - done >= STREAM_MIN_FILL) {
            step = fill(stream, out + done, size - done);
        } else {
            struct slice ahead =
                stream_peek(stream, step && step < size - done ? step : size - done);
            step = ahead.size;
            memcpy(out + done, ahead.data, step);
            stream_skip(stream, step);
        }
        if (step == 0)
            break;
        done += step;
    }
    return done;
}

const char *stream_damage(const struct stream *stream)
{
    /* The lowest layer's trouble explains that of the others. */
    const char *cause = NULL;
    for (; stream; stream = stream->below)
        if (stream->damage.message[0])
            cause = stream->damage.message;
    return cause;
}

struct slice stream_peek_lines(struct stream *stream, size_t size)
{
    enum {
        LONGEST_LINE = 16 << 20
    };
    for (;; size *= 2) {
        struct slice text = stream_peek(stream, size);
        const char *last_break = slice_find_last_char(text, '\n');
        if (text.size < size || size >= LONGEST_LINE)
            return text;
        if (last_break)
            return slice_between(text.data, last_break + 1);
    }
}
