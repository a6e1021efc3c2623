/* Decompresses zstd: as a stream layer, or piece by piece as the input arrives. */
#ifndef INPUT_ZSTD_STREAM_H
#define INPUT_ZSTD_STREAM_H

#include "input/stream.h"

/* Returns `below` itself if it is not zstd, and otherwise a layer that owns it. */
struct stream *zstd_stream_wrap(struct stream *below);

struct zstd_decoder *zstd_decoder_create(void);
void zstd_decoder_destroy(struct zstd_decoder *decoder);

struct zstd_step {
    size_t size; /* Written. If that is all the room, more may be waiting. */
    bool is_inside_frame;
    const char *problem; /* Or NULL. */
};

/* Takes what it uses from the front of `input`. */
struct zstd_step zstd_decode(struct zstd_decoder *decoder, struct slice *input, void *out,
                             size_t room);

#endif
