#include "record/perf/drain.h"

#include <stdlib.h>

enum {
    SIZE_WITHOUT_DUMP = 2048 /* More than any sample takes. */
};

struct last_sample {
    uint64_t id;
    uint64_t thread;
    const struct recorded_event *event;
};

void drain_init(struct drain *drain, struct rings *rings, struct decoder *decoder,
                uint32_t stack_size)
{
    *drain = (struct drain){
        .rings = rings,
        .decoder = decoder,
        .last_samples = must_calloc(rings->count, sizeof *drain->last_samples),
        .largest_record = stack_size + SIZE_WITHOUT_DUMP,
    };
    blocks_init(&drain->blocks);
    ordering_init(&drain->ordering, decoder, &drain->blocks);
}

void drain_deinit(struct drain *drain)
{
    ordering_finish(&drain->ordering);
    blocks_deinit(&drain->blocks);
    free(drain->last_samples);
}

/*
 * A thread born while its process was being attached can have an event twice, inherited and opened.
 * The two then write one sample after the other, under different ids.
 */
static bool is_duplicate(struct drain *drain, size_t ring, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    struct last_sample sample = {.event = event_of_record(&drain->decoder->events, record)};
    sample.id = bytes_u64(&in);
    sample.thread = bytes_u64(&in);
    struct last_sample *last = &drain->last_samples[ring];
    if (last->event == sample.event && last->thread == sample.thread && last->id != sample.id)
        return true;
    *last = sample;
    return false;
}

/* The kernel reports a loss only when it ends, which may be rounds later. */
static uint64_t watch_head(const struct drain *drain, struct ring *ring)
{
    uint64_t head = ring_head(ring);
    if (head - ring->control->data_tail + drain->largest_record > ring->records.size)
        ring->full_at = head;
    return head;
}

static void gather(struct drain *drain, size_t index, uint64_t time_limit)
{
    struct ring *ring = &drain->rings->all[index];
    for (uint64_t head = watch_head(drain, ring); ring->position < head;) {
        struct ring_record peeked = ring_peek(ring);
        const struct record *record = &peeked.record;
        uint64_t time = time_of_record(event_of_record(&drain->decoder->events, record), record);
        if (time > time_limit)
            return;
        ring->position += record->size;

        bool is_sample = record->type == PERF_RECORD_SAMPLE;
        drain->arrived += is_sample;
        if (!is_sample || !(is_duplicate(drain, index, record) || drain->skips_samples))
            ordering_add(&drain->ordering, peeked.block, peeked.start, record);
        if (ring->position == ring->full_at)
            ordering_add_loss_start(&drain->ordering, time);
        drain->latest_time = time > drain->latest_time ? time : drain->latest_time;
    }
}

void drain_round(struct drain *drain)
{
    /*
     * Whatever led to a record was written before that record took its time. So a second look at
     * the rings finds all that must precede the records of the first, and nothing has to wait.
     */
    for (size_t i = 0; i < drain->rings->count; i++)
        gather(drain, i, UINT64_MAX);
    for (size_t i = 0; i < drain->rings->count; i++)
        gather(drain, i, drain->latest_time);
    ordering_flush(&drain->ordering);

    for (size_t i = 0; i < drain->rings->count; i++) {
        watch_head(drain, &drain->rings->all[i]);
        ring_release(&drain->rings->all[i]);
    }
}

bool drain_may_lack_loss_note(const struct drain *drain)
{
    for (size_t i = 0; i < drain->rings->count; i++) {
        const struct ring *ring = &drain->rings->all[i];
        if (ring->full_at && ring->full_at == ring->position)
            return true;
    }
    return false;
}
