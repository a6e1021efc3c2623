#include "input/deferred.h"

#include <stdlib.h>

#include "util/memory.h"

/* If the user frames were not printed or were lost, the wait must not take all memory. */
enum {
    MAX_WAITING = 1 << 16
};

struct waiting_event {
    struct event event;
    bool has_cookie;
};

struct waiting_thread {
    struct waiting_event *events;
    size_t count;
    size_t capacity;
    uint64_t cookie;
    struct arena payloads;
};

void deferrals_init(struct deferrals *deferrals, struct store *store, struct event_sink sink)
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
    struct stack inner = store_stack(store, kernel_frames);
    struct stack outer = store_stack(store, user_frames);
    size_t kept = inner.depth - 1;
    frame_id *frames = must_calloc(kept + outer.depth, sizeof *frames);
    memcpy(frames, inner.frames, kept * sizeof *frames);
    memcpy(frames + kept, outer.frames, outer.depth * sizeof *frames);
    stack_id joined = store_add_stack(store, (struct stack){frames, kept + outer.depth});
    free(frames);
    return joined;
}

static void release(struct deferrals *deferrals, struct waiting_thread *thread,
                    stack_id user_frames)
{
    for (size_t i = 0; i < thread->count; i++) {
        struct event *event = &thread->events[i].event;
        if (thread->events[i].has_cookie && user_frames != EMPTY_STACK)
            event->origin.stack = join_stacks(deferrals->store, event->origin.stack, user_frames);
        deferrals->sink.take(deferrals->sink.context, event);
    }
    deferrals->waiting -= thread->count;
    thread->count = 0;
    arena_reset(&thread->payloads);
}

void deferrals_take(struct deferrals *deferrals, const struct event *event, uint64_t cookie)
{
    if (event->kind == EVENT_GAP || deferrals->waiting >= MAX_WAITING)
        deferrals_flush(deferrals);

    struct waiting_thread *thread = NULL;
    if (cookie || deferrals->waiting)
        thread = table_at(&deferrals->threads, KEY_OF(event->origin.tid));
    if (!thread || (!cookie && thread->count == 0)) {
        deferrals->sink.take(deferrals->sink.context, event);
        return;
    }

    if (cookie && cookie != thread->cookie) {
        release(deferrals, thread, EMPTY_STACK);
        thread->cookie = cookie;
    }
    RESERVE(thread->events, thread->capacity, thread->count + 1);
    struct waiting_event *waiting = &thread->events[thread->count++];
    *waiting = (struct waiting_event){*event, cookie != 0};
    waiting->event.dump.size = 0;
    if (event->payload.walk)
        waiting->event.payload.bytes = arena_copy(&thread->payloads, event->payload.bytes);
    if (event->state.branches.size)
        waiting->event.state.branches = arena_copy(&thread->payloads, event->state.branches);
    deferrals->waiting++;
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
