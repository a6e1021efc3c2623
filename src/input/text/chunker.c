#include "input/text/chunker.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "input/file_stream.h"
#include "input/text/cursor.h"
#include "input/text/header.h"

enum {
    LOOK_AHEAD = 512, /* The record before a cut reads a line or two past its own end. */
    MAX_GUESSES = 256,
    DROP_STEP = 4 << 20,
};

void chunker_init(struct chunker *chunker, struct stream *stream, size_t step)
{
    *chunker = (struct chunker){.stream = stream, .step = step};
    int fd = mappable_descriptor(stream);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || (uint64_t)status.st_size <= step ||
        !has_room_to_map((uint64_t)status.st_size))
        return;
    const char *data = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (data == MAP_FAILED)
        return;
    chunker->mapping = (struct slice){data, (size_t)status.st_size};
    chunker->mapped_position = (size_t)file_stream_position(stream);
    chunker->reads_in_place = true;
}

void chunker_deinit(struct chunker *chunker)
{
    buffer_deinit(&chunker->carry);
    if (chunker->mapping.size)
        munmap((void *)chunker->mapping.data, chunker->mapping.size);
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

/* Returns false at the end, and at a line that does not fit; the stream then takes over. */
static bool cut_in_place(struct chunker *chunker, struct chunk *chunk)
{
    if (chunker->mapped_position + chunker->step >= chunker->mapping.size)
        return false;
    chunk->text = (struct slice){chunker->mapping.data + chunker->mapped_position, chunker->step};
    chunk->own_size = guess_record_start(chunk->text);
    chunk->is_last = false;
    chunker->mapped_position += chunk->own_size;
    chunker->bytes_read += chunk->own_size;

    /* A thread that is still reading these pages just faults them in again. */
    if (chunker->mapped_position - chunker->dropped_size > 2 * DROP_STEP) {
        madvise((void *)(chunker->mapping.data + chunker->dropped_size), DROP_STEP, MADV_DONTNEED);
        chunker->dropped_size += DROP_STEP;
        file_stream_seek(chunker->stream, chunker->mapped_position);
    }
    return chunk->own_size > 0;
}

static void cut_from_stream(struct chunker *chunker, struct chunk *chunk)
{
    struct buffer *text = &chunk->storage;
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

    chunk->text = buffer_slice(text);
    buffer_set(&chunker->carry, slice_after(chunk->text, chunk->own_size));
}

void chunker_next(struct chunker *chunker, struct chunk *chunk)
{
    if (chunker->reads_in_place && !cut_in_place(chunker, chunk)) {
        chunker->reads_in_place = false;
        file_stream_seek(chunker->stream, chunker->mapped_position);
    }
    if (!chunker->reads_in_place)
        cut_from_stream(chunker, chunk);
    chunk->offset = chunker->offset;
    chunker->offset += chunk->own_size;
}
