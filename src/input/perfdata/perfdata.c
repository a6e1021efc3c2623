#include "input/perfdata/perfdata.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "input/file_stream.h"
#include "input/perfdata/description.h"
#include "input/perfdata/framing.h"
#include "input/scratch_copy.h"
#include "util/file.h"

enum {
    PIPE_HEADER_SIZE = 16,
    MAX_EVENTS = 1 << 16,
};

struct file_section {
    uint64_t offset;
    uint64_t size;
};

struct file_header {
    uint64_t magic;
    uint64_t size;
    uint64_t attr_entry_size; /* An attr, then the section of its ids. */
    struct file_section attrs;
    struct file_section data;
    struct file_section unused;
    uint64_t features[FEATURE_LIMIT / 64];
};

struct perfdata {
    const struct reading *reading;
    struct blocks blocks;
    struct decoder decoder;
    struct framing framing;
};

static bool fail_at(const struct perfdata *perfdata, uint64_t offset, const char *cause,
                    struct error *error)
{
    return fail(error, "%s: offset %" PRIu64 ": %s", perfdata->reading->name, offset, cause);
}

static struct byte_cursor take_section(struct byte_cursor *in, struct slice file)
{
    struct file_section section;
    bytes_copy(in, &section, sizeof section);
    struct byte_cursor contents = bytes_at(file, section.offset, section.size);
    contents.overrun |= in->overrun;
    return contents;
}

static bool read_attrs(struct perfdata *perfdata, struct slice file,
                       const struct file_header *header, struct error *error)
{
    struct byte_cursor in = bytes_at(file, header->attrs.offset, header->attrs.size);
    uint64_t entry_size = header->attr_entry_size;
    bool ok = in.rest.size && entry_size >= PERF_ATTR_SIZE_VER0 + sizeof(struct file_section) &&
              in.rest.size / entry_size <= MAX_EVENTS;
    /* Each id is listed once, so together they cannot be larger than the file. */
    uint64_t id_bytes = 0;
    while (ok && in.rest.size) {
        struct slice attr = bytes_take(&in, entry_size - sizeof(struct file_section));
        struct byte_cursor ids = take_section(&in, file);
        id_bytes += ids.rest.size;
        ok = !ids.overrun && id_bytes <= file.size;
        if (ok)
            event_list_add(&perfdata->decoder.events, attr, ids.rest);
    }
    return ok ||
           fail_at(perfdata, header->attrs.offset, "the list of events is cut or damaged", error);
}

static void read_features(struct perfdata *perfdata, const struct block *block,
                          const struct file_header *header)
{
    struct slice file = block_bytes(block);
    size_t table_start = (size_t)(header->data.offset + header->data.size);
    struct byte_cursor table = bytes_of(slice_after(file, table_start));
    bool is_cut = false;
    for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
        if (!(header->features[feature / 64] >> feature % 64 & 1))
            continue;
        struct byte_cursor contents = take_section(&table, file);
        is_cut |= contents.overrun;
        if (!contents.overrun && !read_feature(&perfdata->decoder, feature, contents.rest))
            report_record_problem(perfdata->reading, block,
                                  (size_t)(contents.rest.data - file.data),
                                  "a section that describes the recording is damaged");
    }
    if (is_cut)
        report_record_problem(perfdata->reading, block, file.size,
                              "the file is cut in the sections that describe the recording");
}

static bool read_file_form(struct perfdata *perfdata, struct block *block, struct error *error)
{
    struct slice file = block_bytes(block);
    struct byte_cursor in = bytes_of(file);
    struct file_header header;
    bytes_copy(&in, &header, sizeof header);
    if (in.overrun || header.data.offset > file.size)
        return fail_at(perfdata, file.size,
                       "the file is cut before its data, or its header is damaged", error);
    if (!read_attrs(perfdata, file, &header, error))
        return false;
    if (header.features[0] >> FEATURE_DIRECTORY & 1)
        return fail(error, "%s: " DIRECTORY_RECORDING_ADVICE, perfdata->reading->name);

    /* perf writes the data's size, and all that follows the data, when it finishes. */
    bool is_whole = header.data.size && header.data.size <= file.size - header.data.offset;
    if (is_whole)
        read_features(perfdata, block, &header);
    else
        report_record_problem(perfdata->reading, block, file.size,
                              header.data.size
                                  ? "the file is cut here"
                                  : "the recording was never finished; was perf killed?");
    if (borrow_missing_formats(&perfdata->decoder))
        report_record_problem(perfdata->reading, block, file.size,
                              "the tracepoints' formats are missing; using the running kernel's, "
                              "where it lets them be read");

    if (perfdata->reading->threads > 1)
        binaries_start_on_dwarf(&perfdata->decoder.machine->binaries);

    size_t start = (size_t)header.data.offset;
    framing_read_mapped(&perfdata->framing, block, start,
                        is_whole ? start + (size_t)header.data.size : file.size, is_whole);
    return true;
}

/* perf makes its file before it starts the program. A copy has a lifetime of no length, or less. */
static void date_recording(struct binaries *binaries, int fd)
{
    struct statx file;
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME | STATX_MTIME, &file) != 0 ||
        !(file.stx_mask & STATX_BTIME))
        return;
    binaries->recording_start = (struct timespec){file.stx_btime.tv_sec, file.stx_btime.tv_nsec};
    binaries->recording_end = (struct timespec){file.stx_mtime.tv_sec, file.stx_mtime.tv_nsec};
}

static bool read_descriptor(struct perfdata *perfdata, int fd, bool is_pipe_form,
                            struct error *error)
{
    struct stat status;
    struct block *block = fstat(fd, &status) == 0
                              ? blocks_map_file(&perfdata->blocks, fd, (size_t)status.st_size)
                              : NULL;
    if (!block)
        return fail(error, "%s: cannot map the file: %s", perfdata->reading->name, strerror(errno));
    date_recording(&perfdata->decoder.machine->binaries, fd);
    bool ok = true;
    if (is_pipe_form)
        framing_read_mapped(&perfdata->framing, block, PIPE_HEADER_SIZE, block->size, true);
    else
        ok = read_file_form(perfdata, block, error);
    blocks_release(&perfdata->blocks, block);
    return ok;
}

/* The file form describes its records only after the last one, so it cannot be streamed. */
static bool read_through_scratch_file(struct perfdata *perfdata, struct stream *stream,
                                      struct error *error)
{
    int fd = open_scratch_file();
    bool ok = copy_to_scratch(stream, fd, perfdata->reading, error) &&
              read_descriptor(perfdata, fd, false, error);
    if (fd >= 0)
        close(fd);
    return ok;
}

static bool read_either_form(struct perfdata *perfdata, struct stream *stream, struct error *error)
{
    struct byte_cursor size_at =
        bytes_at(stream_peek(stream, PIPE_HEADER_SIZE), sizeof(uint64_t), sizeof(uint64_t));
    bool is_pipe_form = bytes_u64(&size_at) == PIPE_HEADER_SIZE;
    int fd = mappable_descriptor(stream);
    if (fd >= 0)
        return read_descriptor(perfdata, fd, is_pipe_form, error);
    if (!is_pipe_form)
        return read_through_scratch_file(perfdata, stream, error);
    stream_skip(stream, PIPE_HEADER_SIZE);
    framing_read_stream(&perfdata->framing, stream, PIPE_HEADER_SIZE);
    return true;
}

bool perfdata_read(struct stream **stream, const struct reading *reading, struct error *error)
{
    struct perfdata perfdata = {.reading = reading};
    blocks_init(&perfdata.blocks);
    struct machine machine;
    machine_init(&machine, reading->store, reading->health, reading->symbols,
                 reading->unwinds_plainly);
    decoder_init(&perfdata.decoder, reading, &machine);
    framing_init(&perfdata.framing, &perfdata.decoder, &perfdata.blocks);

    bool ok = read_either_form(&perfdata, *stream, error);
    if (ok && perfdata.decoder.events.count == 0)
        ok = fail_at(&perfdata, PIPE_HEADER_SIZE,
                     "no event is described after the header; did perf record fail?", error);
    decoder_finish(&perfdata.decoder);

    framing_deinit(&perfdata.framing);
    decoder_deinit(&perfdata.decoder);
    machine_deinit(&machine);
    blocks_deinit(&perfdata.blocks);
    return ok;
}
