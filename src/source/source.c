#include "source/source.h"

#include "source/gzip_stream.h"
#include "source/text/text.h"
#include "source/zstd_stream.h"

struct input_format {
    const char *magic;
    size_t magic_size;
    /* May stack further layers on `*stream`. */
    bool (*read)(struct stream **stream, const struct reading *reading, struct error *error);
};

#define MAGIC(literal) literal, sizeof(literal) - 1

static bool refuse_perf_data(struct stream **stream, const struct reading *reading,
                             struct error *error)
{
    (void)stream;
    return fail(error, "%s: this is a perf.data file; pipe `perf script` into syscollapse",
                reading->name);
}

/* The first match wins. Text has no magic, so it comes last. */
static const struct input_format formats[] = {
    {MAGIC("PERFILE2"), refuse_perf_data},
    {MAGIC(""), text_read},
};

static const struct input_format *recognise(struct stream *stream)
{
    const struct input_format *format = formats;
    while (!slice_equals(stream_peek(stream, format->magic_size),
                         (struct slice){format->magic, format->magic_size}))
        format++;
    return format;
}

bool source_read(const char *path, const struct reading *reading, struct progress progress,
                 struct error *error)
{
    struct stream *stream = file_stream_create(path, progress, error);
    if (!stream)
        return false;
    stream = zstd_stream_wrap(gzip_stream_wrap(stream));

    bool ok;
    if (stream_peek(stream, 1).size) {
        ok = recognise(stream)->read(&stream, reading, error);
    } else {
        const char *damage = stream_damage(stream);
        ok = fail(error, "%s: %s", reading->name, damage ? damage : "the input is empty");
    }
    stream_destroy(stream);
    return ok;
}
