/* Compresses blocks of output, for speed rather than size. A zeroed compressor is ready. */
#ifndef UTIL_COMPRESS_H
#define UTIL_COMPRESS_H

#include "util/buffer.h"

enum codec {
    CODEC_ZSTD,
    CODEC_ZLIB,
    CODEC_GZIP,
};

struct compressor {
    struct ZSTD_CCtx_s *zstd;
    struct libdeflate_compressor *deflate;
    struct buffer result;
};

void compressor_deinit(struct compressor *compressor);

/* One whole stream, valid until the next call. */
struct slice compress_block(struct compressor *compressor, enum codec codec, struct slice bytes);

#endif
