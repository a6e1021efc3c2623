/* A stream layer that decompresses gzip, by zlib. */
#ifndef INPUT_GZIP_STREAM_H
#define INPUT_GZIP_STREAM_H

#include "input/stream.h"

/* Returns `below` itself if it is not gzip, and otherwise a layer that owns it. */
struct stream *gzip_stream_wrap(struct stream *below);

#endif
