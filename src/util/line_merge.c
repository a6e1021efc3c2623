#include "util/line_merge.h"

#include <stdlib.h>

#include "util/arena.h"
#include "util/line_sort.h"

enum {
    HELD_LIMIT = 32 << 20, /* Bytes of text. */
    RUN_STEP = 1 << 10,    /* Lines. A run that comes in order has at least so many. */
};

/* Lines that are in order, and the first of them that has not been taken. */
struct sorted_run {
    size_t next, end; /* Indexes in `order`; or for the run that is held, in `held`. */
    bool is_held;
    struct slice text;
    uint64_t weight;
    struct buffer storage;
};

struct merge {
    const struct line_source *source;
    uint32_t made; /* How many of the source's lines. */
    struct buffer text, last_text;

    struct numbered_line *held;
    size_t held_count, held_capacity;
    struct arena held_texts;

    uint32_t *order; /* The numbers of the lines of all other runs. */
    size_t ordered;
    struct sorted_run *runs; /* As they are merged, a heap with the least line first. */
    size_t run_count, run_capacity;
};

static uint64_t make_line(const struct merge *merge, uint32_t number, struct buffer *text)
{
    text->size = 0;
    return merge->source->make(merge->source->context, number, text);
}

/* Returns false if the run has ended. */
static bool advance(const struct merge *merge, struct sorted_run *run)
{
    if (run->next == run->end)
        return false;
    size_t index = run->next++;
    run->weight = run->is_held ? merge->held[index].weight
                               : make_line(merge, merge->order[index], &run->storage);
    run->text = run->is_held ? merge->held[index].text : buffer_slice(&run->storage);
    return true;
}

static void add_run(struct merge *merge, struct sorted_run run)
{
    RESERVE(merge->runs, merge->run_capacity, merge->run_count + 1);
    if (advance(merge, &run))
        merge->runs[merge->run_count++] = run;
}

/* Of the lines whose numbers were written after those of the other runs. */
static void add_ordered_run(struct merge *merge, size_t count)
{
    add_run(merge, (struct sorted_run){merge->ordered, .end = merge->ordered + count});
    merge->ordered += count;
}

/* Lines that come in order, as from sorted input, need not be held. False if they are only a few.
 */
static bool add_natural_run(struct merge *merge)
{
    uint32_t number = merge->made;
    size_t count = 0;
    for (merge->last_text.size = 0; number < merge->source->count; number++) {
        if (!make_line(merge, number, &merge->text))
            continue;
        if (slice_compare(buffer_slice(&merge->text), buffer_slice(&merge->last_text)) < 0)
            break;
        merge->order[merge->ordered + count++] = number;
        struct buffer spare = merge->last_text;
        merge->last_text = merge->text;
        merge->text = spare;
    }
    if (count < RUN_STEP)
        return false;
    merge->made = number;
    add_ordered_run(merge, count);
    return true;
}

static void let_go_of_held(struct merge *merge)
{
    sort_lines(merge->held, merge->held_count);
    for (size_t i = 0; i < merge->held_count; i++)
        merge->order[merge->ordered + i] = merge->held[i].number;
    add_ordered_run(merge, merge->held_count);
    merge->held_count = 0;
    arena_reset(&merge->held_texts);
}

static void hold_lines(struct merge *merge)
{
    for (size_t count = 0; count < RUN_STEP && merge->made < merge->source->count; merge->made++) {
        uint64_t weight = make_line(merge, merge->made, &merge->text);
        if (!weight)
            continue;
        if (merge->held_texts.total + merge->held_count * sizeof *merge->held > HELD_LIMIT)
            let_go_of_held(merge);
        RESERVE(merge->held, merge->held_capacity, merge->held_count + 1);
        merge->held[merge->held_count++] =
            (struct numbered_line){arena_copy(&merge->held_texts, buffer_slice(&merge->text)),
                                   weight, .number = merge->made};
        count++;
    }
}

static bool comes_before(const struct sorted_run *a, const struct sorted_run *b)
{
    return slice_compare(a->text, b->text) < 0;
}

static void sift_down(struct merge *merge, size_t at)
{
    struct sorted_run *runs = merge->runs;
    for (size_t child; (child = 2 * at + 1) < merge->run_count; at = child) {
        child += child + 1 < merge->run_count && comes_before(&runs[child + 1], &runs[child]);
        if (!comes_before(&runs[child], &runs[at]))
            return;
        struct sorted_run parent = runs[at];
        runs[at] = runs[child];
        runs[child] = parent;
    }
}

static void merge_runs(struct merge *merge)
{
    const struct line_source *source = merge->source;
    for (size_t at = merge->run_count / 2; at--;)
        sift_down(merge, at);
    for (struct sorted_run *least = merge->runs;
         merge->run_count && source->take(source->context, least->text, least->weight);
         sift_down(merge, 0)) {
        if (!advance(merge, least)) {
            buffer_deinit(&least->storage);
            *least = merge->runs[--merge->run_count];
        }
    }
}

void take_sorted_lines(const struct line_source *source)
{
    struct merge merge = {source, .order = must_calloc(source->count, sizeof *merge.order)};
    while (merge.made < source->count)
        if (!add_natural_run(&merge))
            hold_lines(&merge);
    sort_lines(merge.held, merge.held_count);
    add_run(&merge, (struct sorted_run){.end = merge.held_count, .is_held = true});
    merge_runs(&merge);

    for (size_t i = 0; i < merge.run_count; i++)
        buffer_deinit(&merge.runs[i].storage);
    free(merge.runs);
    free(merge.order);
    free(merge.held);
    arena_deinit(&merge.held_texts);
    buffer_deinit(&merge.text);
    buffer_deinit(&merge.last_text);
}
