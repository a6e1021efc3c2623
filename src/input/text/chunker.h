/* Cuts a stream of text into chunks that threads can parse side by side. */
#ifndef INPUT_TEXT_CHUNKER_H
#define INPUT_TEXT_CHUNKER_H

#include "input/stream.h"

/*
 * The first `own_size` bytes belong to this chunk. The rest is look-ahead, with which the next
 * chunk starts. The cut is a guess at the start of a record, and can be wrong.
 */
struct chunk {
    struct slice text; /* In `storage`, or in the chunker's mapping. */
    struct buffer storage;
    size_t own_size;
    uint64_t offset; /* The sum of the earlier chunks' own sizes. */
    bool is_last;
};

struct chunker {
    struct stream *stream;
    size_t step;
    struct buffer carry;
    uint64_t offset;
    uint64_t bytes_read;
    bool in_long_line;

    /* Copying a file takes a third of the time, so all but its end is parsed in place. */
    struct slice mapping;
    size_t mapped_position;
    size_t dropped_size;
    bool reads_in_place;
};

void chunker_init(struct chunker *chunker, struct stream *stream, size_t step);
void chunker_deinit(struct chunker *chunker);

/*
 * Fills `chunk`, which must not outlive the chunker. Of a line over MAX_LINE_SIZE, only enough is
 * kept to show that it is.
 */
void chunker_next(struct chunker *chunker, struct chunk *chunk);

#endif
