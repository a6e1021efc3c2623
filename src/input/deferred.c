#include "input/deferred.h"

#include <stdlib.h>

#include "util/memory.h"

/* If the user frames were not printed or were lost, the wait must not take all memory. */
enum {
    MAX_WAITING = 1 << 16
};

struct waiting_event {
    bool is_sample;
    bool has_cookie;
    union {
        struct sample sample;
        struct side_band side_band;
    };
};

struct waiting_thread {
    struct waiting_event *events;
    size_t count;
    size_t capacity;
    uint64_t cookie;
    struct arena payloads;
};

void deferrals_init(struct deferrals *deferrals, struct store *store, struct sample_sink sink)
{
    *deferrals = (struct deferrals){.store = store, .sink = sink};
    table_init(&deferrals->threads, sizeof(struct waiting_thread));
}

void deferrals_deinit(struct deferrals *deferrals)
{
    for (uint32_t id = 0; id < deferrals->threads.count; id++) {
        struct waiting_thread *thread = table_value(&deferrals->threads, id);
        free(thread->events);
        arena_deinit(&thread->payloads);
    }
    table_deinit(&deferrals->threads);
}

static stack_id join_stacks(struct store *store, stack_id kernel_frames, stack_id user_frames)
{
    struct stored_stack inner = store_stack(store, kernel_frames);
    struct stored_stack outer = store_stack(store, user_frames);
    size_t kept = inner.depth - 1;
    frame_id *frames = must_calloc(inner.depth + outer.depth, sizeof *frames);
    join_stack_parts(inner, frames);
    join_stack_parts(outer, frames + kept);
    stack_id joined = store_add_stack(store, (struct stack){frames, kept + outer.depth});
    free(frames);
    return joined;
}

static void release(struct deferrals *deferrals, struct waiting_thread *thread,
                    stack_id user_frames)
{
    const struct sample_sink *sink = &deferrals->sink;
    for (size_t i = 0; i < thread->count; i++) {
        struct waiting_event *event = &thread->events[i];
        stack_id *stack = &event->sample.origin.stack;
        if (event->has_cookie && user_frames != EMPTY_STACK)
            *stack = join_stacks(deferrals->store, *stack, user_frames);
        if (event->is_sample)
            sink->take_sample(sink->context, &event->sample);
        else
            sink->take_side_band(sink->context, &event->side_band);
    }
    deferrals->waiting -= thread->count;
    thread->count = 0;
    arena_reset(&thread->payloads);
}

/* The thread, with room for one more event; or NULL if its next event need not wait. */
static inline struct waiting_thread *make_room(struct deferrals *deferrals, int32_t tid,
                                               uint64_t cookie)
{
    if (!cookie && !deferrals->waiting)
        return NULL;
    if (deferrals->waiting >= MAX_WAITING)
        deferrals_flush(deferrals);
    struct waiting_thread *thread = table_at(&deferrals->threads, KEY_OF(tid));
    if (!cookie && thread->count == 0)
        return NULL;
    if (cookie && cookie != thread->cookie) {
        release(deferrals, thread, EMPTY_STACK);
        thread->cookie = cookie;
    }
    RESERVE(thread->events, thread->capacity, thread->count + 1);
    deferrals->waiting++;
    return thread;
}

void deferrals_take(struct deferrals *deferrals, const struct sample *sample, uint64_t cookie)
{
    struct waiting_thread *thread = make_room(deferrals, sample->origin.tid, cookie);
    if (!thread) {
        deferrals->sink.take_sample(deferrals->sink.context, sample);
        return;
    }
    struct waiting_event *event = &thread->events[thread->count++];
    *event = (struct waiting_event){true, cookie != 0, .sample = *sample};
    event->sample.dump.size = 0;
    if (sample->payload.walk)
        event->sample.payload.bytes = arena_copy(&thread->payloads, sample->payload.bytes);
    if (sample->state.branches.size)
        event->sample.state.branches = arena_copy(&thread->payloads, sample->state.branches);
}

void deferrals_take_side_band(struct deferrals *deferrals, const struct side_band *side_band)
{
    if (side_band->kind == SIDE_BAND_GAP)
        deferrals_flush(deferrals);
    struct waiting_thread *thread = make_room(deferrals, side_band->thread.tid, 0);
    if (thread)
        thread->events[thread->count++] = (struct waiting_event){.side_band = *side_band};
    else
        deferrals->sink.take_side_band(deferrals->sink.context, side_band);
}

void deferrals_complete(struct deferrals *deferrals, int32_t tid, uint64_t cookie,
                        stack_id user_frames)
{
    struct waiting_thread *thread = table_get(&deferrals->threads, KEY_OF(tid));
    if (thread && thread->cookie == cookie)
        release(deferrals, thread, user_frames);
}

void deferrals_flush(struct deferrals *deferrals)
{
    for (uint32_t id = 0; deferrals->waiting && id < deferrals->threads.count; id++)
        release(deferrals, table_value(&deferrals->threads, id), EMPTY_STACK);
}
