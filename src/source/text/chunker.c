#include "source/text/chunker.h"

#include "source/text/cursor.h"
#include "source/text/header.h"

enum {
    LOOK_AHEAD = 512, /* The record before a cut reads a line or two past its own end. */
    MAX_GUESSES = 256,
};

void chunker_init(struct chunker *chunker, struct stream *stream, size_t step)
{
    *chunker = (struct chunker){.stream = stream, .step = step};
}

void chunker_deinit(struct chunker *chunker)
{
    buffer_deinit(&chunker->carry);
}

/* The start of the line that holds the byte at `position`. */
static size_t line_start(struct slice text, size_t position)
{
    const char *line_feed = slice_find_last_char(slice_first(text, position), '\n');
    return line_feed ? (size_t)(line_feed + 1 - text.data) : 0;
}

static size_t guess_record_start(struct slice text)
{
    size_t end = line_start(text, text.size > LOOK_AHEAD ? text.size - LOOK_AHEAD : 0);
    for (int guesses = 0; end && guesses < MAX_GUESSES;) {
        size_t start = line_start(text, end - 1);
        if (start && text.data[start] != '\t') {
            struct slice line = {text.data + start, end - 1 - start};
            struct header header;
            bool after_blank = start > 1 && text.data[start - 2] == '\n';
            if (header_parse(line, &header) && (header.is_certain || after_blank))
                return start;
            guesses++;
        }
        end = start;
    }
    return line_start(text, text.size);
}

static void drop_rest_of_long_line(struct chunker *chunker, struct buffer *text)
{
    const char *line_feed = slice_find_char(buffer_slice(text), '\n');
    buffer_drop_front(text, line_feed ? (size_t)(line_feed + 1 - text->data) : text->size);
    chunker->in_long_line = !line_feed;
}

void chunker_next(struct chunker *chunker, struct chunk *chunk)
{
    struct buffer *text = &chunk->text;
    buffer_set(text, buffer_slice(&chunker->carry));
    size_t got = stream_read(chunker->stream, buffer_room(text, chunker->step), chunker->step);
    text->size += got;
    chunker->bytes_read += got;
    if (chunker->in_long_line)
        drop_rest_of_long_line(chunker, text);

    chunk->is_last = got < chunker->step;
    if (chunk->is_last) {
        chunk->own_size = text->size;
    } else if (text->size - line_start(buffer_slice(text), text->size) > MAX_LINE_SIZE) {
        buffer_add_char(text, '\n');
        chunker->in_long_line = true;
        chunk->own_size = text->size;
    } else {
        chunk->own_size = guess_record_start(buffer_slice(text));
    }

    chunk->offset = chunker->offset;
    chunker->offset += chunk->own_size;
    buffer_set(&chunker->carry, slice_after(buffer_slice(text), chunk->own_size));
}
