#include "source/zstd_stream.h"

#include <zstd.h>

enum {
    INPUT_STEP = 128 << 10
};

struct zstd_stream {
    struct stream stream;
    ZSTD_DStream *decoder;
    ZSTD_inBuffer input;
    bool inside_frame;
};

static size_t fill_decompressed(struct stream *stream, char *out, size_t size)
{
    struct zstd_stream *zstd = (struct zstd_stream *)stream;
    ZSTD_outBuffer output = {.size = size};
    output.dst = out;

    while (output.pos == 0 && !stream->damage.message[0]) {
        if (zstd->input.pos == zstd->input.size) {
            struct slice input = stream_peek(stream->below, INPUT_STEP);
            stream_skip(stream->below, input.size);
            zstd->input = (ZSTD_inBuffer){input.data, input.size, 0};
        }
        if (zstd->input.size == 0 && !zstd->inside_frame)
            break;

        size_t status = ZSTD_decompressStream(zstd->decoder, &output, &zstd->input);
        zstd->inside_frame = status != 0;
        if (ZSTD_isError(status))
            fail(&stream->damage, "the zstd data is damaged: %s", ZSTD_getErrorName(status));
        else if (zstd->inside_frame && zstd->input.size == 0 && output.pos == 0)
            fail(&stream->damage, "the zstd data is cut short");
    }
    return output.pos;
}

static void release_decoder(struct stream *stream)
{
    ZSTD_freeDStream(((struct zstd_stream *)stream)->decoder);
}

static bool is_zstd(struct slice magic)
{
    /* pzstd opens with a skippable frame. */
    return slice_is(magic, "\x28\xb5\x2f\xfd") ||
           (magic.size == 4 && (magic.data[0] & 0xf0) == 0x50 && slice_ends(magic, "\x2a\x4d\x18"));
}

struct stream *zstd_stream_wrap(struct stream *below)
{
    if (!is_zstd(stream_peek(below, 4)))
        return below;

    struct zstd_stream *zstd = must_calloc(1, sizeof *zstd);
    zstd->stream =
        (struct stream){.fill = fill_decompressed, .release = release_decoder, .below = below};
    zstd->decoder = ZSTD_createDStream();
    if (!zstd->decoder)
        out_of_memory();
    return &zstd->stream;
}
