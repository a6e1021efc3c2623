#include "util/line_merge.h"

#include <stdlib.h>

#include "util/arena.h"
#include "util/line_sort.h"

enum {
    HELD_LIMIT = 32 << 20, /* Bytes of text, beyond which lines are made a second time. */
    RUN_SIZE = 512 << 10,  /* Likewise. A run is sorted while it is in the processor's cache. */
    SHORTEST_NATURAL_RUN = 1 << 10, /* Lines. */
    CACHE_LINE = 64,
};

/* Lines that are in order, and the first of them that has not been taken. */
struct sorted_run {
    size_t next, end; /* Indexes in `order`; or for a run that is held, in `held`. */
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
    struct arena held_texts, passing_texts;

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
    for (size_t at = 0;
         run->is_held && run->next < run->end && at < merge->held[run->next].text.size;
         at += CACHE_LINE)
        __builtin_prefetch(merge->held[run->next].text.data + at);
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
    if (count < SHORTEST_NATURAL_RUN)
        return false;
    merge->made = number;
    add_ordered_run(merge, count);
    return true;
}

static void add_sorted_run(struct merge *merge)
{
    size_t start = merge->held_count;
    bool is_held = merge->held_texts.total + start * sizeof *merge->held < HELD_LIMIT;
    struct arena *texts = is_held ? &merge->held_texts : &merge->passing_texts;
    size_t end = start;
    for (size_t limit = texts->total + RUN_SIZE;
         texts->total < limit && merge->made < merge->source->count; merge->made++) {
        uint64_t weight = make_line(merge, merge->made, &merge->text);
        if (!weight)
            continue;
        RESERVE(merge->held, merge->held_capacity, end + 1);
        merge->held[end++] = (struct numbered_line){arena_copy(texts, buffer_slice(&merge->text)),
                                                    weight, .number = merge->made};
    }
    if (end == start)
        return;
    sort_lines(merge->held + start, end - start);
    if (is_held) {
        merge->held_count = end;
        add_run(merge, (struct sorted_run){start, end, .is_held = true});
        return;
    }
    for (size_t i = start; i < end; i++)
        merge->order[merge->ordered + i - start] = merge->held[i].number;
    add_ordered_run(merge, end - start);
    arena_reset(texts);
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
            add_sorted_run(&merge);
    merge_runs(&merge);

    for (size_t i = 0; i < merge.run_count; i++)
        buffer_deinit(&merge.runs[i].storage);
    free(merge.runs);
    free(merge.order);
    free(merge.held);
    arena_deinit(&merge.held_texts);
    arena_deinit(&merge.passing_texts);
    buffer_deinit(&merge.text);
    buffer_deinit(&merge.last_text);
}
