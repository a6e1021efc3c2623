#include "formats/any_input.h"

#include <unistd.h>

#include "formats/baseline/reader.h"
#include "formats/database/reader.h"
#include "input/encoding.h"
#include "input/folded.h"
#include "input/gzip_stream.h"
#include "input/perfdata/perfdata.h"
#include "input/text/text.h"
#include "input/zstd_stream.h"
#include "process/pairing.h"

struct input_format {
    const char *magic;
    size_t magic_size;
    /* May stack further layers on `*stream`. */
    bool (*read)(struct stream **stream, const struct reading *reading, struct error *error);
};

#define MAGIC(literal) literal, sizeof(literal) - 1

static bool refuse_big_endian(struct stream **stream, const struct reading *reading,
                              struct error *error)
{
    (void)stream;
    return fail(error,
                "%s: this perf.data is from a big-endian machine; pipe `perf script` into "
                "syscollapse instead",
                reading->name);
}

static bool refuse_first_version(struct stream **stream, const struct reading *reading,
                                 struct error *error)
{
    (void)stream;
    return fail(error,
                "%s: this perf.data is of the first version, from before Linux 3.4; pipe `perf "
                "script` into syscollapse instead",
                reading->name);
}

static bool read_any_text(struct stream **stream, const struct reading *reading,
                          struct error *error)
{
    *stream = plain_text_wrap(*stream);
    if (looks_like_baseline(*stream))
        return baseline_read(*stream, reading, error);
    if (!looks_folded(*stream))
        return text_read(*stream, reading, error);
    folded_read(*stream, reading);
    return true;
}

/* The first match wins. Text has no magic, so it comes last. */
static const struct input_format formats[] = {
    {MAGIC("PERFILE2"), perfdata_read},
    {MAGIC("SQLite format 3\0"), database_read},
    {MAGIC("2ELIFREP"), refuse_big_endian},
    {MAGIC("PERFFILE"), refuse_first_version},
    {MAGIC(""), read_any_text},
};

static const struct input_format *recognise(struct stream *stream)
{
    const struct input_format *format = formats;
    while (!slice_equals(stream_peek(stream, format->magic_size),
                         (struct slice){format->magic, format->magic_size}))
        format++;
    return format;
}

static bool is_recording_folder(const char *path)
{
    struct buffer inside = {0};
    buffer_printf(&inside, "%s/data", path);
    bool found = access(buffer_string(&inside), F_OK) == 0;
    buffer_deinit(&inside);
    return found;
}

static bool read_path(const char *path, const struct reading *reading, struct error *error)
{
    if (is_recording_folder(path))
        return fail(error, "%s: " DIRECTORY_RECORDING_ADVICE, path);
    struct stream *stream = file_stream_create(path, reading->progress, error);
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

bool read_any_input(const char *path, struct reading reading, struct error *error)
{
    struct pairing pairing;
    pairing_init(&pairing, reading.store, reading.health, reading.sink);
    reading.samples = pairing_sink(&pairing);
    bool ok = read_path(path, &reading, error);
    pairing_finish(&pairing);
    reading.sink.end_input(reading.sink.context);
    return ok;
}
