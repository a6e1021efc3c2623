#include "output/summed_lines.h"

#include <stdlib.h>

#include "output/line_sort.h"
#include "util/number.h"

enum {
    WRITE_STEP = 128 << 10
};

static size_t build_lines(const struct output_job *job, line_builder *build, struct arena *texts,
                          struct weighted_line *lines)
{
    struct frame_namer namer;
    frame_namer_init(&namer, job->store, job->layout->naming);
    struct buffer text = {0};
    size_t count = 0;
    for (size_t i = 0; i < job->profile->row_count; i++) {
        const struct profile_row *row = &job->profile->rows[i];
        if (row->weights[row->shown] == 0)
            continue;
        text.size = 0;
        build(job, &namer, &row->key, &text);
        buffer_add_char(&text, ' ');
        lines[count].text = arena_copy(texts, buffer_slice(&text));
        lines[count++].weight = row->weights[row->shown];
    }
    buffer_deinit(&text);
    frame_namer_deinit(&namer);
    return count;
}

static void add_line(struct buffer *out, const struct weighted_line *line)
{
    buffer_add(out, line->text);
    buffer_add_decimal(out, line->weight);
}

static bool starts_with_text_of(const struct weighted_line *line, const struct weighted_line *other)
{
    return slice_equals(slice_first(line->text, other->text.size), other->text);
}

static int compare_whole_lines(const void *first, const void *second)
{
    struct buffer a = {0};
    struct buffer b = {0};
    add_line(&a, first);
    add_line(&b, second);
    int order = slice_compare(buffer_slice(&a), buffer_slice(&b));
    buffer_deinit(&a);
    buffer_deinit(&b);
    return order;
}

/* Sums the run of lines that start with the first one's text. Returns how many remain of it. */
static size_t settle_run(struct weighted_line *lines, size_t count)
{
    size_t kept = 1;
    for (size_t i = 1; i < count; i++) {
        struct weighted_line *last = &lines[kept - 1];
        if (slice_equals(lines[i].text, last->text))
            last->weight = saturating_add(last->weight, lines[i].weight);
        else
            lines[kept++] = lines[i];
    }
    /* Only here can a weight decide the order, as between "f 5" and "f (x) 3". */
    if (kept > 1)
        qsort(lines, kept, sizeof *lines, compare_whole_lines);
    return kept;
}

static void write_sorted(const struct output_job *job, struct weighted_line *lines, size_t count)
{
    struct buffer out = {0};
    for (size_t start = 0, end; start < count && !ferror(job->out->file); start = end) {
        for (end = start + 1; end < count && starts_with_text_of(&lines[end], &lines[start]);)
            end++;
        size_t kept = settle_run(lines + start, end - start);
        for (size_t i = start; i < start + kept; i++) {
            add_line(&out, &lines[i]);
            buffer_add_char(&out, '\n');
        }
        if (out.size >= WRITE_STEP || end == count) {
            destination_write_lines(job->out, buffer_slice(&out));
            out.size = 0;
        }
    }
    buffer_deinit(&out);
}

void write_summed_lines(const struct output_job *job, line_builder *build)
{
    struct arena texts = {0};
    struct weighted_line *lines = must_calloc(job->profile->row_count, sizeof *lines);
    size_t count = build_lines(job, build, &texts, lines);
    sort_lines(lines, count);
    write_sorted(job, lines, count);
    free(lines);
    arena_deinit(&texts);
}
