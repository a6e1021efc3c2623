#include "input/perfdata/backlog.h"

#include "input/perfdata/tracepoint.h"

/* Enough to fill the time, if their stacks have to be unwound. */
enum {
    MAX_BACKLOG_SIZE = 5 << 19
};

/* A struct sample is twice as large, and mostly empty. */
struct held_sample {
    const struct event_type *type;
    struct origin origin;
    int32_t cpu;
    enum syscall_abi abi;
    uint64_t period;
    struct payload payload;
    struct postponed_stack stack;
    uint64_t cookie;
};

struct held_event {
    struct held_event *next;
    bool is_sample;
    union {
        struct held_sample sample;
        struct side_band side_band;
    };
};

void backlog_init(struct backlog *backlog, struct unwinder *unwinder, struct deferrals *next,
                  bool may_hold)
{
    *backlog = (struct backlog){.unwinder = unwinder, .next = next, .may_hold = may_hold};
}

static void pass_on(struct backlog *backlog, const struct held_sample *held)
{
    struct sample sample = {.type = held->type,
                            .origin = held->origin,
                            .cpu = held->cpu,
                            .period = held->period,
                            .payload = held->payload};
    sample.origin.stack = unwinder_resume(backlog->unwinder, held->stack);
    if (sample.type->role.phase != NOT_A_SYSCALL)
        tracepoint_decode_args(&sample, held->abi);
    deferrals_take(backlog->next, &sample, held->cookie);
}

void backlog_flush(struct backlog *backlog)
{
    if (!backlog->first)
        return;
    for (struct held_event *event = backlog->first; event; event = event->next) {
        if (event->is_sample)
            pass_on(backlog, &event->sample);
        else
            deferrals_take_side_band(backlog->next, &event->side_band);
    }
    arena_deinit(&backlog->memory);
    backlog->first = backlog->last = NULL;
}

static void hold(struct backlog *backlog, struct held_event event)
{
    struct held_event *held = arena_alloc(&backlog->memory, sizeof *held);
    *held = event;
    *(backlog->last ? &backlog->last->next : &backlog->first) = held;
    backlog->last = held;
    if (backlog->memory.total > MAX_BACKLOG_SIZE || unwinder_is_full(backlog->unwinder))
        backlog_flush(backlog);
}

bool backlog_hold_sample(struct backlog *backlog, const struct sample *sample, enum syscall_abi abi,
                         const struct sample_path *path)
{
    struct unwinder *unwinder = backlog->unwinder;
    if (!backlog->may_hold)
        return false;
    if (path->has_kernel_frames && !backlog->has_met_kernel)
        binaries_start_on_kernel(unwinder->binaries);
    backlog->has_met_kernel |= path->has_kernel_frames;
    if (!binaries_are_busy(unwinder->binaries)) {
        if (backlog->first)
            backlog_flush(backlog);
        return false;
    }

    struct postponed_stack stack =
        unwinder_postpone(unwinder, path->id, path->cause, &backlog->memory);
    struct held_sample held = {sample->type,   sample->origin,  sample->cpu, abi,
                               sample->period, sample->payload, stack,       path->cookie};
    if (held.payload.walk)
        held.payload.bytes = arena_copy(&backlog->memory, held.payload.bytes);
    hold(backlog, (struct held_event){.is_sample = true, .sample = held});
    return true;
}

void backlog_take_side_band(struct backlog *backlog, const struct side_band *side_band)
{
    if (backlog->first)
        hold(backlog, (struct held_event){.side_band = *side_band});
    else
        deferrals_take_side_band(backlog->next, side_band);
}
