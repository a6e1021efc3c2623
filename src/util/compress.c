#include "util/compress.h"

#include <libdeflate.h>
#include <zstd.h>

enum {
    FASTEST_LEVEL = 1
};

void compressor_deinit(struct compressor *compressor)
{
    ZSTD_freeCCtx(compressor->zstd);
    libdeflate_free_compressor(compressor->deflate);
    buffer_deinit(&compressor->result);
}

static size_t compress_with_zstd(struct compressor *compressor, struct slice bytes)
{
    if (!compressor->zstd && !(compressor->zstd = ZSTD_createCCtx()))
        return 0;
    size_t room = ZSTD_compressBound(bytes.size);
    size_t size = ZSTD_compressCCtx(compressor->zstd, buffer_room(&compressor->result, room), room,
                                    bytes.data, bytes.size, FASTEST_LEVEL);
    return ZSTD_isError(size) ? 0 : size;
}

static size_t compress_with_deflate(struct compressor *compressor, enum codec codec,
                                    struct slice bytes)
{
    if (!compressor->deflate && !(compressor->deflate = libdeflate_alloc_compressor(FASTEST_LEVEL)))
        return 0;
    size_t room = libdeflate_gzip_compress_bound(compressor->deflate, bytes.size);
    return (codec == CODEC_GZIP ? libdeflate_gzip_compress : libdeflate_zlib_compress)(
        compressor->deflate, bytes.data, bytes.size, buffer_room(&compressor->result, room), room);
}

struct slice compress_block(struct compressor *compressor, enum codec codec, struct slice bytes)
{
    compressor->result.size = 0;
    compressor->result.size = codec == CODEC_ZSTD ? compress_with_zstd(compressor, bytes)
                                                  : compress_with_deflate(compressor, codec, bytes);
    /* With room for the worst case, nothing else can fail. */
    if (compressor->result.size == 0)
        out_of_memory();
    return buffer_slice(&compressor->result);
}
