/* A stream layer that decompresses zstd. */
#ifndef SOURCE_ZSTD_STREAM_H
#define SOURCE_ZSTD_STREAM_H

#include "source/stream.h"

/* Returns `below` itself if it is not zstd, and otherwise a layer that owns it. */
struct stream *zstd_stream_wrap(struct stream *below);

#endif
