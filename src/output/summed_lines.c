#include "output/summed_lines.h"

#include <stdlib.h>

#include "util/number.h"

struct line {
    struct slice text;
    uint64_t weight;
};

static void add_line_end(struct buffer *out, const struct line *line, size_t from)
{
    buffer_add(out, slice_after(line->text, from));
    buffer_add_char(out, ' ');
    buffer_add_decimal(out, line->weight);
}

/* The order of whole lines, as `LC_ALL=C sort` gives it. The weight rarely comes into it. */
static int compare_lines(const void *first, const void *second)
{
    const struct line *a = first;
    const struct line *b = second;
    size_t shared = a->text.size < b->text.size ? a->text.size : b->text.size;
    int order = memcmp(a->text.data, b->text.data, shared);
    if (order)
        return order;

    struct buffer a_end = {0};
    struct buffer b_end = {0};
    add_line_end(&a_end, a, shared);
    add_line_end(&b_end, b, shared);
    order = slice_compare(buffer_slice(&a_end), buffer_slice(&b_end));
    buffer_deinit(&a_end);
    buffer_deinit(&b_end);
    return order;
}

static void sum_by_text(const struct output_job *job, line_builder *build, struct table *sums)
{
    struct frame_namer namer;
    frame_namer_init(&namer, job->store, job->layout->naming);
    struct buffer text = {0};
    for (uint32_t i = 0; i < profile_size(job->profile); i++) {
        const struct profile_row *row = profile_row(job->profile, i);
        if (row->weights[row->shown] == 0)
            continue;
        text.size = 0;
        build(job, &namer, profile_key(job->profile, i), &text);
        uint64_t *sum = table_at(sums, buffer_slice(&text));
        *sum = saturating_add(*sum, row->weights[row->shown]);
    }
    buffer_deinit(&text);
    frame_namer_deinit(&namer);
}

void write_summed_lines(struct output_job *job, line_builder *build)
{
    struct table sums;
    table_init(&sums, sizeof(uint64_t));
    sum_by_text(job, build, &sums);

    struct line *lines = must_calloc(sums.count, sizeof *lines);
    for (uint32_t i = 0; i < sums.count; i++) {
        lines[i] = (struct line){table_key(&sums, i), *(uint64_t *)table_value(&sums, i)};
        job->saturated |= lines[i].weight == SUM_LIMIT;
    }
    qsort(lines, sums.count, sizeof *lines, compare_lines);

    struct buffer out = {0};
    for (uint32_t i = 0; i < sums.count && !ferror(job->file); i++) {
        out.size = 0;
        add_line_end(&out, &lines[i], 0);
        buffer_add_char(&out, '\n');
        fwrite(out.data, 1, out.size, job->file);
    }
    buffer_deinit(&out);
    free(lines);
    table_deinit(&sums);
}
