#include "input/gzip_stream.h"

#define ZLIB_CONST
#include <zlib.h>

enum {
    INPUT_STEP = 16 << 10,
    OUTPUT_STEP = 1 << 30,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS
};

struct gzip_stream {
    struct stream stream;
    z_stream zlib;
    bool inside_member;
};

static size_t fill_inflated(struct stream *stream, char *out, size_t size)
{
    struct gzip_stream *gzip = (struct gzip_stream *)stream;
    z_stream *zlib = &gzip->zlib;
    uInt room = size < OUTPUT_STEP ? (uInt)size : OUTPUT_STEP;
    zlib->next_out = (Bytef *)out;
    zlib->avail_out = room;

    while (zlib->avail_out == room && !stream->damage.message[0]) {
        if (zlib->avail_in == 0) {
            struct slice input = stream_peek(stream->below, INPUT_STEP);
            stream_skip(stream->below, input.size);
            zlib->next_in = (const Bytef *)input.data;
            zlib->avail_in = (uInt)input.size;
        }
        if (zlib->avail_in == 0 && !gzip->inside_member)
            break;

        int status = inflate(zlib, Z_NO_FLUSH);
        gzip->inside_member = status != Z_STREAM_END;
        if (status == Z_STREAM_END)
            inflateReset(zlib);
        else if (status == Z_MEM_ERROR)
            out_of_memory();
        else if (status == Z_BUF_ERROR)
            fail(&stream->damage, "the gzip data is cut short");
        else if (status != Z_OK)
            fail(&stream->damage, "the gzip data is damaged: %s", zlib->msg ? zlib->msg : "");
    }
    return room - zlib->avail_out;
}

static void release_zlib(struct stream *stream)
{
    inflateEnd(&((struct gzip_stream *)stream)->zlib);
}

struct stream *gzip_stream_wrap(struct stream *below)
{
    if (!slice_is(stream_peek(below, 2), "\x1f\x8b"))
        return below;

    struct gzip_stream *gzip = must_calloc(1, sizeof *gzip);
    gzip->stream = (struct stream){.fill = fill_inflated, .release = release_zlib, .below = below};
    if (inflateInit2(&gzip->zlib, GZIP_WINDOW_BITS) != Z_OK)
        out_of_memory();
    return &gzip->stream;
}
