#include "input/perfdata/ordering.h"

#include <inttypes.h>
#include <stdlib.h>

/* Only a damaged file has so many. Ordering it exactly is not worth unbounded memory. */
enum {
    MAX_RUNS = 1 << 19
};

void report_record_problem(const struct reading *reading, const struct block *block,
                           size_t position, const char *cause)
{
    if (block->is_decompressed)
        health_add_unreadable(reading->health,
                              "%s: in the compressed data after offset %" PRIu64 ": %s",
                              reading->name, block->offset, cause);
    else
        health_add_unreadable(reading->health, "%s: offset %" PRIu64 ": %s", reading->name,
                              block->offset + position, cause);
}

void ordering_init(struct ordering *ordering, struct decoder *decoder, struct blocks *blocks)
{
    *ordering = (struct ordering){.decoder = decoder, .blocks = blocks};
}

static bool comes_before(const struct run *a, const struct run *b)
{
    return a->time != b->time ? a->time < b->time : a->number < b->number;
}

static void close_open_run(struct ordering *ordering)
{
    if (!ordering->open.block)
        return;
    RESERVE(ordering->heap, ordering->capacity, ordering->count + 1);
    size_t at = ordering->count++;
    for (; at && comes_before(&ordering->open, &ordering->heap[(at - 1) / 2]); at = (at - 1) / 2)
        ordering->heap[at] = ordering->heap[(at - 1) / 2];
    ordering->heap[at] = ordering->open;
    ordering->open.block = NULL;
}

static void sink_first_run(struct ordering *ordering)
{
    struct run *heap = ordering->heap;
    for (size_t at = 0, child = 1; child < ordering->count; at = child, child = 2 * at + 1) {
        child += child + 1 < ordering->count && comes_before(&heap[child + 1], &heap[child]);
        if (!comes_before(&heap[child], &heap[at]))
            break;
        struct run later = heap[at];
        heap[at] = heap[child];
        heap[child] = later;
    }
}

static inline struct record first_record(const struct run *run)
{
    struct record record;
    record_parse(slice_after(block_bytes(run->block), run->start), &record);
    return record;
}

/* Takes the run's first record. Returns false if it was the last. */
static inline bool decode_first(struct ordering *ordering, struct run *run)
{
    struct record record = first_record(run);
    blocks_touch(ordering->blocks, run->block, run->start, record.size);
    decoder_prefetch(ordering->decoder,
                     slice_between(slice_end(record.body), run->block->data + run->end));
    const char *problem = decoder_take(ordering->decoder, &record);
    if (problem)
        report_record_problem(ordering->decoder->reading, run->block, run->start, problem);

    /* A size of 0 would mean that the file changed after it was scanned. */
    run->start += record.size;
    return record.size && run->start < run->end;
}

/* Whether all of the first run comes before anything else, so that its times need no reading. */
static bool is_undisturbed(const struct ordering *ordering, uint64_t limit)
{
    const struct run *heap = ordering->heap;
    return heap[0].last_time <= limit && !ordering->loss_count &&
           (ordering->count < 2 || heap[0].last_time < heap[1].time) &&
           (ordering->count < 3 || heap[0].last_time < heap[2].time);
}

static void decode_until(struct ordering *ordering, uint64_t limit)
{
    close_open_run(ordering);
    while (ordering->count && ordering->heap[0].time <= limit) {
        struct run *run = &ordering->heap[0];
        for (; ordering->loss_count && ordering->loss_starts[ordering->loss_count - 1] < run->time;
             ordering->loss_count--)
            decoder_take_gap(ordering->decoder);
        bool takes_all = is_undisturbed(ordering, limit);
        bool has_more;
        do
            has_more = decode_first(ordering, run);
        while (has_more && takes_all);
        if (has_more) {
            struct record record = first_record(run);
            run->time =
                time_of_record(event_of_record(&ordering->decoder->events, &record), &record);
        } else {
            blocks_release(ordering->blocks, run->block);
            *run = ordering->heap[--ordering->count];
        }
        sink_first_run(ordering);
    }
}

void ordering_flush(struct ordering *ordering)
{
    decode_until(ordering, UINT64_MAX);
    if (ordering->loss_count)
        decoder_take_gap(ordering->decoder);
    ordering->loss_count = 0;
}

void ordering_finish(struct ordering *ordering)
{
    decode_until(ordering, UINT64_MAX);
    free(ordering->heap);
    free(ordering->loss_starts);
}

void ordering_add_loss_start(struct ordering *ordering, uint64_t time)
{
    /* A buffer has one loss in a round, so only a damaged file has more than this waiting. */
    if (ordering->loss_count >= 4 * TRACKED_CPUS)
        return;
    RESERVE(ordering->loss_starts, ordering->loss_capacity, ordering->loss_count + 1);
    size_t at = ordering->loss_count++;
    for (; at && ordering->loss_starts[at - 1] < time; at--)
        ordering->loss_starts[at] = ordering->loss_starts[at - 1];
    ordering->loss_starts[at] = time;
}

struct record_summary summary_of_record(struct event_list *events, const struct record *record)
{
    const struct recorded_event *event = event_of_record(events, record);
    return (struct record_summary){time_of_record(event, record), cpu_of_record(event, record),
                                   record->size, (uint16_t)record->type};
}

void ordering_add_summary(struct ordering *ordering, struct block *block, size_t start,
                          struct record_summary record)
{
    uint64_t time = record.time;
    uint64_t *last_on_cpu = &ordering->last_times[record.cpu % TRACKED_CPUS];
    if (record.type == PERF_RECORD_LOST && *last_on_cpu)
        ordering_add_loss_start(ordering, *last_on_cpu);
    *last_on_cpu = time;

    struct run *open = &ordering->open;
    if (open->block != block || open->end != start || time < open->last_time) {
        close_open_run(ordering);
        if (ordering->count >= MAX_RUNS)
            decode_until(ordering, UINT64_MAX);
        *open = (struct run){time, ordering->runs_started++, block, start, start, time};
        block->users++;
    }
    open->end += record.size;
    open->last_time = time;
    if (time > ordering->latest_time)
        ordering->latest_time = time;
}

void ordering_add(struct ordering *ordering, struct block *block, size_t start,
                  const struct record *record)
{
    ordering_add_summary(ordering, block, start,
                         summary_of_record(&ordering->decoder->events, record));
}

void ordering_end_round(struct ordering *ordering)
{
    decode_until(ordering, ordering->latest_before_round);
    ordering->latest_before_round = ordering->latest_time;
}
