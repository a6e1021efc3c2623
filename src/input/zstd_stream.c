#include "input/zstd_stream.h"

#include <zstd.h>
#include <zstd_errors.h>

enum {
    INPUT_STEP = 16 << 10
};

struct zstd_decoder *zstd_decoder_create(void)
{
    ZSTD_DStream *library = ZSTD_createDStream();
    if (!library)
        out_of_memory();
    return (struct zstd_decoder *)library;
}

void zstd_decoder_destroy(struct zstd_decoder *decoder)
{
    ZSTD_freeDStream((ZSTD_DStream *)decoder);
}

struct zstd_step zstd_decode(struct zstd_decoder *decoder, struct slice *input, void *out,
                             size_t room)
{
    ZSTD_inBuffer in = {input->data, input->size, 0};
    ZSTD_outBuffer output = {out, room, 0};
    size_t status = ZSTD_decompressStream((ZSTD_DStream *)decoder, &output, &in);
    if (ZSTD_getErrorCode(status) == ZSTD_error_memory_allocation)
        out_of_memory();
    *input = slice_after(*input, in.pos);
    return (struct zstd_step){output.pos, status != 0,
                              ZSTD_isError(status) ? ZSTD_getErrorName(status) : NULL};
}

struct zstd_stream {
    struct stream stream;
    struct zstd_decoder *decoder;
    struct slice input; /* Peeked from below, and already skipped there. */
    bool is_inside_frame;
};

static size_t fill_decompressed(struct stream *stream, char *out, size_t size)
{
    struct zstd_stream *zstd = (struct zstd_stream *)stream;
    struct zstd_step step = {0};
    while (step.size == 0 && !stream->damage.message[0]) {
        if (zstd->input.size == 0) {
            zstd->input = stream_peek(stream->below, INPUT_STEP);
            stream_skip(stream->below, zstd->input.size);
        }
        bool input_ended = zstd->input.size == 0;
        if (input_ended && !zstd->is_inside_frame)
            break;

        step = zstd_decode(zstd->decoder, &zstd->input, out, size);
        zstd->is_inside_frame = step.is_inside_frame;
        if (step.problem)
            fail(&stream->damage, "the zstd data is damaged: %s", step.problem);
        else if (step.is_inside_frame && input_ended && step.size == 0)
            fail(&stream->damage, "the zstd data is cut short");
    }
    return step.size;
}

static void release_decoder(struct stream *stream)
{
    zstd_decoder_destroy(((struct zstd_stream *)stream)->decoder);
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
    zstd->decoder = zstd_decoder_create();
    return &zstd->stream;
}
