/* The bottom layer of a stream: a file, a pipe or standard input. */
#ifndef INPUT_FILE_STREAM_H
#define INPUT_FILE_STREAM_H

#include "input/stream.h"

struct progress {
    /* Called as bytes arrive, perhaps from several threads in turn. `total` is 0 if unknown. */
    void (*update)(void *context, uint64_t done, uint64_t total);
    void *context;
};

/* "-" is standard input. `progress.update` may be NULL. Returns NULL on failure. */
struct stream *file_stream_create(const char *path, struct progress progress, struct error *error);

/* If the stream is a whole regular file with no layer on it, its descriptor; otherwise -1. */
int mappable_descriptor(const struct stream *stream);

/* For such a stream: how far it has been taken, and a way to go on from another place. */
uint64_t file_stream_position(const struct stream *stream);
void file_stream_seek(struct stream *stream, uint64_t position);

#endif
