#include "util/line_merge.h"

#include <stdlib.h>

#include "util/arena.h"
#include "util/line_sort.h"

enum {
    RUN_SIZE = 1 << 20,
    SHORTEST_NATURAL_RUN = 1 << 10, /* In lines. */
};

/* Lines that are in order, and the first of them that has not been taken. */
struct run {
    const uint32_t *next, *end; /* The numbers of the others. */
    struct buffer text;
    uint64_t weight;
};

struct merge {
    const struct line_source *source;
    uint32_t made; /* How many of the source's lines. */

    /* The latest run, while it is whole. */
    struct numbered_line *lines;
    size_t line_count, line_capacity;
    struct arena texts;
    struct buffer text, last_text;

    uint32_t *order; /* Of all runs, one after another. */
    size_t ordered;
    struct run *runs; /* As they are merged, a heap with the least line first. */
    size_t run_count, run_capacity;
};

static void make_run(struct merge *merge)
{
    const struct line_source *source = merge->source;
    arena_reset(&merge->texts);
    merge->line_count = 0;
    for (; merge->made < source->count && merge->texts.total < RUN_SIZE; merge->made++) {
        merge->text.size = 0;
        uint64_t weight = source->make(source->context, merge->made, &merge->text);
        if (!weight)
            continue;
        RESERVE(merge->lines, merge->line_capacity, merge->line_count + 1);
        merge->lines[merge->line_count++] =
            (struct numbered_line){.text = arena_copy(&merge->texts, buffer_slice(&merge->text)),
                                   .weight = weight,
                                   .number = merge->made};
    }
    sort_lines(merge->lines, merge->line_count);
}

/* Returns false if the run has ended. */
static bool advance(const struct merge *merge, struct run *run)
{
    if (run->next == run->end)
        return false;
    run->text.size = 0;
    run->weight = merge->source->make(merge->source->context, *run->next++, &run->text);
    return true;
}

/* It has the lines whose numbers were written after those of the other runs. */
static void add_run(struct merge *merge, size_t count)
{
    struct run run = {merge->order + merge->ordered, .end = merge->order + merge->ordered + count};
    merge->ordered += count;
    RESERVE(merge->runs, merge->run_capacity, merge->run_count + 1);
    if (advance(merge, &run))
        merge->runs[merge->run_count++] = run;
}

static void add_sorted_run(struct merge *merge)
{
    for (size_t i = 0; i < merge->line_count; i++)
        merge->order[merge->ordered + i] = merge->lines[i].number;
    add_run(merge, merge->line_count);
}

/* Lines that come in order, as from sorted input, need not be held. False if they are only a few. */
static bool add_natural_run(struct merge *merge)
{
    const struct line_source *source = merge->source;
    uint32_t number = merge->made;
    size_t count = 0;
    for (merge->last_text.size = 0; number < source->count; number++) {
        merge->text.size = 0;
        if (!source->make(source->context, number, &merge->text))
            continue;
        if (slice_compare(buffer_slice(&merge->text), buffer_slice(&merge->last_text)) < 0)
            break;
        merge->order[merge->ordered + count++] = number;
        struct buffer spare = merge->last_text;
        merge->last_text = merge->text;
        merge->text = spare;
    }
    if (count < SHORTEST_NATURAL_RUN)
        return false;
    merge->made = number;
    add_run(merge, count);
    return true;
}

static bool comes_before(const struct run *a, const struct run *b)
{
    return slice_compare(buffer_slice(&a->text), buffer_slice(&b->text)) < 0;
}

static void sift_down(struct merge *merge, size_t at)
{
    struct run *runs = merge->runs;
    for (size_t child; (child = 2 * at + 1) < merge->run_count; at = child) {
        child += child + 1 < merge->run_count && comes_before(&runs[child + 1], &runs[child]);
        if (!comes_before(&runs[child], &runs[at]))
            return;
        struct run parent = runs[at];
        runs[at] = runs[child];
        runs[child] = parent;
    }
}

static void merge_runs(struct merge *merge)
{
    const struct line_source *source = merge->source;
    for (size_t at = merge->run_count / 2; at--;)
        sift_down(merge, at);
    for (struct run *least = merge->runs;
         merge->run_count &&
         source->take(source->context, buffer_slice(&least->text), least->weight);
         sift_down(merge, 0)) {
        if (!advance(merge, least)) {
            buffer_deinit(&least->text);
            *least = merge->runs[--merge->run_count];
        }
    }
}

void take_sorted_lines(const struct line_source *source)
{
    struct merge merge = {.source = source};
    make_run(&merge);
    if (merge.made == source->count) {
        for (size_t i = 0; i < merge.line_count; i++)
            if (!source->take(source->context, merge.lines[i].text, merge.lines[i].weight))
                break;
    } else {
        merge.order = must_calloc(source->count, sizeof *merge.order);
        add_sorted_run(&merge);
        while (merge.made < source->count) {
            if (add_natural_run(&merge))
                continue;
            make_run(&merge);
            add_sorted_run(&merge);
        }
        merge_runs(&merge);
    }
    for (size_t i = 0; i < merge.run_count; i++)
        buffer_deinit(&merge.runs[i].text);
    free(merge.runs);
    free(merge.order);
    free(merge.lines);
    arena_deinit(&merge.texts);
    buffer_deinit(&merge.text);
    buffer_deinit(&merge.last_text);
}
