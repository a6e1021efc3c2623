#include "output/summed_lines.h"

#include <stdlib.h>

#include "util/line_merge.h"
#include "util/number.h"

enum {
    WRITE_STEP = 128 << 10
};

struct summed_line {
    struct buffer text; /* With the blank before the weight. */
    uint64_t weight;
};

struct line_writer {
    const struct output_job *job;
    line_builder *build;
    void *context;
    struct buffer out;

    /* The latest distinct lines, which all start with the text of the first. */
    struct summed_line *open;
    size_t open_count, open_capacity;
};

static uint64_t make_line(void *context, uint32_t number, struct buffer *text)
{
    struct line_writer *writer = context;
    struct profile_row row;
    profile_read_row(writer->job->profile, number, &row);
    if (row.weights[row.shown]) {
        writer->build(writer->context, &row.key, text);
        buffer_add_char(text, ' ');
    }
    return row.weights[row.shown];
}

static int by_text(const void *first, const void *second)
{
    return slice_compare(buffer_slice(&((const struct summed_line *)first)->text),
                         buffer_slice(&((const struct summed_line *)second)->text));
}

static void close_lines(struct line_writer *writer)
{
    for (size_t i = 0; i < writer->open_count; i++)
        buffer_add_decimal(&writer->open[i].text, writer->open[i].weight);
    /* Only here can a weight decide the order, as between "f 5" and "f (x) 3". */
    if (writer->open_count > 1)
        qsort(writer->open, writer->open_count, sizeof *writer->open, by_text);
    for (size_t i = 0; i < writer->open_count; i++) {
        buffer_add(&writer->out, buffer_slice(&writer->open[i].text));
        buffer_add_char(&writer->out, '\n');
    }
    writer->open_count = 0;
}

static bool take_line(void *context, struct slice text, uint64_t weight)
{
    struct line_writer *writer = context;
    if (writer->open_count) {
        struct summed_line *last = &writer->open[writer->open_count - 1];
        struct slice first = buffer_slice(&writer->open[0].text);
        if (!slice_equals(slice_first(text, first.size), first)) {
            close_lines(writer);
        } else if (slice_equals(text, buffer_slice(&last->text))) {
            last->weight = saturating_add(last->weight, weight);
            return true;
        }
    }
    RESERVE_ZEROED(writer->open, writer->open_capacity, writer->open_count + 1);
    buffer_set(&writer->open[writer->open_count].text, text);
    writer->open[writer->open_count++].weight = weight;
    if (writer->out.size < WRITE_STEP)
        return true;
    destination_write_lines(writer->job->out, buffer_slice(&writer->out));
    writer->out.size = 0;
    return !ferror(writer->job->out->file);
}

void write_summed_lines(const struct output_job *job, line_builder *build, void *context)
{
    struct line_writer writer = {job, build, .context = context};
    take_sorted_lines(
        &(struct line_source){profile_row_count(job->profile), make_line, take_line, &writer});
    close_lines(&writer);
    if (!ferror(job->out->file))
        destination_write_lines(job->out, buffer_slice(&writer.out));

    for (size_t i = 0; i < writer.open_capacity; i++)
        buffer_deinit(&writer.open[i].text);
    free(writer.open);
    buffer_deinit(&writer.out);
}
