#include "input/encoding.h"

#include <errno.h>
#include <iconv.h>

enum {
    SNIFF_SIZE = 4096,
    INPUT_STEP = 64 << 10
};

struct utf16_stream {
    struct stream stream;
    iconv_t converter;
};

static size_t fill_from_utf16(struct stream *stream, char *out, size_t size)
{
    struct slice input = stream_peek(stream->below, size < INPUT_STEP ? size : INPUT_STEP);
    if (input.size == 0)
        return 0;

    char *in = (char *)input.data; /* iconv does not write to it. */
    size_t in_left = input.size;
    size_t out_left = size;
    char *next_out = out;
    iconv(((struct utf16_stream *)stream)->converter, &in, &in_left, &next_out, &out_left);
    stream_skip(stream->below, input.size - in_left);
    if (out_left < size)
        return size - out_left;

    /* Half a surrogate pair, or half a unit at the end. */
    struct slice replacement = SLICE("\xef\xbf\xbd");
    stream_skip(stream->below, in_left < 2 ? in_left : 2);
    memcpy(out, replacement.data, replacement.size);
    return replacement.size;
}

static void close_converter(struct stream *stream)
{
    iconv_close(((struct utf16_stream *)stream)->converter);
}

/* Without a mark, UTF-16 shows by the zero in every other byte. */
static const char *utf16_kind(struct slice head)
{
    if (slice_starts(head, "\xff\xfe"))
        return "UTF-16LE";
    if (slice_starts(head, "\xfe\xff"))
        return "UTF-16BE";

    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < head.size; i++)
        zeros[i % 2] += head.data[i] == 0;
    size_t most_units = head.size * 2 / 5;
    if (zeros[1] > most_units && zeros[0] == 0)
        return "UTF-16LE";
    return zeros[0] > most_units && zeros[1] == 0 ? "UTF-16BE" : NULL;
}

static struct stream *utf16_wrap(struct stream *below)
{
    const char *kind = utf16_kind(stream_peek(below, SNIFF_SIZE));
    if (!kind)
        return below;

    iconv_t converter = iconv_open("UTF-8", kind);
    if ((intptr_t)converter == -1) {
        fail(&below->damage, "it is %s, which this system cannot convert: %s", kind,
             strerror(errno));
        return below;
    }
    struct utf16_stream *utf16 = must_calloc(1, sizeof *utf16);
    utf16->stream =
        (struct stream){.fill = fill_from_utf16, .release = close_converter, .below = below};
    utf16->converter = converter;
    return &utf16->stream;
}

static size_t fill_from_crlf(struct stream *stream, char *out, size_t size)
{
    size_t got = stream_read(stream->below, out, size);
    char *kept = out;
    for (struct slice rest = {out, got}; rest.size;) {
        const char *line_feed = slice_find_char(rest, '\n');
        struct slice line = line_feed ? slice_between(rest.data, line_feed) : rest;
        rest = slice_after(rest, line.size + (line_feed != NULL));
        if (line_feed || slice_is(stream_peek(stream->below, 1), "\n"))
            slice_drop_suffix(&line, "\r");
        memmove(kept, line.data, line.size);
        kept += line.size;
        if (line_feed)
            *kept++ = '\n';
    }
    return (size_t)(kept - out);
}

static size_t fill_from_cr(struct stream *stream, char *out, size_t size)
{
    size_t got = stream_read(stream->below, out, size);
    for (size_t i = 0; i < got; i++)
        if (out[i] == '\r')
            out[i] = '\n';
    return got;
}

/* A CR in text that has plain LFs too may be data, and is left to the parser. */
static struct stream *line_end_wrap(struct stream *below)
{
    struct slice head = stream_peek(below, SNIFF_SIZE);
    if (!slice_find_char(head, '\r'))
        return below;
    for (size_t i = 0; i < head.size; i++)
        if (head.data[i] == '\n' && (i == 0 || head.data[i - 1] != '\r'))
            return below;

    struct stream *layer = must_calloc(1, sizeof *layer);
    layer->fill = slice_find_char(head, '\n') ? fill_from_crlf : fill_from_cr;
    layer->below = below;
    return layer;
}

struct stream *plain_text_wrap(struct stream *below)
{
    struct stream *stream = utf16_wrap(below);
    size_t mark_size = sizeof UTF8_BYTE_ORDER_MARK - 1;
    if (slice_is(stream_peek(stream, mark_size), UTF8_BYTE_ORDER_MARK))
        stream_skip(stream, mark_size);
    return line_end_wrap(stream);
}
