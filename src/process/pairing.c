#include "process/pairing.h"

#include <sys/socket.h>

#include "model/row.h"

enum {
    RECVMSG_FLAGS_ARG = 2,
    RECVFROM_FLAGS_ARG = 3,
};

/* raw_syscalls:sys_enter and syscalls:sys_enter_read both report a read, one after the other. */
enum report {
    REPORT_NAMED = 1 << 0,
    REPORT_RAW = 1 << 1,
};

struct paired_thread {
    struct call call; /* Waits for its exit if has_entry is set. Afterwards it is the last call. */
    uint8_t entry_reports;
    uint8_t exit_reports;
};

void pairing_init(struct pairing *pairing, const struct store *store, struct call_sink sink,
                  struct descriptors *descriptors)
{
    *pairing = (struct pairing){store, sink, descriptors, .last_thread = TABLE_MISSING};
    table_init(&pairing->threads, sizeof(struct paired_thread));
}

void pairing_deinit(struct pairing *pairing)
{
    table_deinit(&pairing->threads);
}

static struct paired_thread *thread_of(struct pairing *pairing, int32_t tid)
{
    if (pairing->last_thread == TABLE_MISSING || pairing->last_tid != tid) {
        pairing->last_tid = tid;
        pairing->last_thread = table_intern(&pairing->threads, KEY_OF(tid));
    }
    return table_value(&pairing->threads, pairing->last_thread);
}

static void deliver(struct pairing *pairing, struct paired_thread *thread)
{
    struct call *call = &thread->call;
    if (call->has_entry || call->has_exit) {
        if (pairing->descriptors)
            descriptors_finish(pairing->descriptors, call);
        pairing->sink.take(pairing->sink.context, call);
    }
    call->has_entry = call->has_exit = false;
    thread->entry_reports = thread->exit_reports = 0;
}

static void begin(struct call *call, const struct event *event)
{
    call->syscall = event->syscall;
    call->origin = event->origin;
    call->type = event->type;
    call->period = event->period;
    call->cpu = event->cpu;
    call->duration = UNKNOWN_TIME;
    call->has_args = call->has_result = call->has_hidden_arg = call->has_message_bytes = false;
    call->source_file = call->target_file = call->path = EMPTY_STRING;
}

static bool repeats_entry(const struct paired_thread *thread, const struct event *event,
                          uint8_t report)
{
    const struct call *call = &thread->call;
    return call->has_entry && !(thread->entry_reports & report) &&
           call->syscall == event->syscall &&
           (!call->has_args || event->arg_count == 0 ||
            (uint32_t)call->args[0] == (uint32_t)event->args[0]);
}

static bool take_entry(struct pairing *pairing, struct paired_thread *thread,
                       const struct event *event, uint8_t report)
{
    struct call *call = &thread->call;
    bool is_new = !repeats_entry(thread, event, report);
    if (is_new) {
        deliver(pairing, thread);
        begin(call, event);
        call->has_entry = true;
        call->has_args = event->arg_count >= syscall_needed_args(event->syscall);
        memcpy(call->args, event->args, sizeof call->args);
        call->hidden_arg = event->hidden;
        call->has_hidden_arg = event->has_hidden;
        if (pairing->descriptors)
            descriptors_enter(pairing->descriptors, call);
    } else if (event->origin.stack != EMPTY_STACK &&
               (report == REPORT_NAMED || call->origin.stack == EMPTY_STACK)) {
        /* The raw event's stack has the kernel's entry code on top. */
        call->origin.stack = event->origin.stack;
    }
    thread->entry_reports |= report;
    if (pairing->descriptors && report == REPORT_NAMED)
        descriptors_read_path(pairing->descriptors, call, &event->payload);
    return is_new;
}

/*
 * A thread's callers cannot change during a call. Dumps of two sizes may end at different depths.
 */
static bool callers_differ(const struct store *store, stack_id entry_id, stack_id exit_id)
{
    if (entry_id == exit_id || exit_id == EMPTY_STACK)
        return false;
    struct stack a = store_stack(store, entry_id);
    struct stack b = store_stack(store, exit_id);
    size_t shared = (a.depth < b.depth ? a.depth : b.depth);
    if (shared == 0 || a.frames[0] != b.frames[0] ||
        store_frame(store, a.frames[0])->flags & FRAME_KERNEL)
        return false;
    for (size_t i = 1;
         i < shared && a.frames[i] != TRUNCATED_FRAME && b.frames[i] != TRUNCATED_FRAME; i++)
        if (a.frames[i] != b.frames[i])
            return true;
    return false;
}

/* With MSG_TRUNC, these return the datagram's size even if less was copied. */
static bool may_return_more(const struct call *call)
{
    int flags = call->syscall->size_arg == HIDDEN_ARG ? RECVMSG_FLAGS_ARG : RECVFROM_FLAGS_ARG;
    return call->syscall->is_for_sockets && call->args[flags] & MSG_TRUNC;
}

static bool returns_too_much(const struct call *call, int64_t result)
{
    return call_has_requested(call) && call->syscall->returns_bytes && result > 0 &&
           (uint64_t)result > call_requested(call);
}

/* perf does not always say where it lost an exit and the next entry. */
static bool can_be_exit_of(const struct pairing *pairing, const struct call *call,
                           const struct event *event)
{
    return call->has_entry && call->syscall == event->syscall && event->origin.tid != UNKNOWN_ID &&
           (event->arg_count == 0 || !returns_too_much(call, (int64_t)event->args[0]) ||
            may_return_more(call)) &&
           !callers_differ(pairing->store, call->origin.stack, event->origin.stack);
}

static bool take_exit(struct pairing *pairing, struct paired_thread *thread,
                      const struct event *event, uint8_t report)
{
    struct call *call = &thread->call;
    if (thread->exit_reports && !(thread->exit_reports & report) &&
        call->syscall == event->syscall) {
        thread->exit_reports = 0;
        return false;
    }

    bool is_alone = !can_be_exit_of(pairing, call, event);
    if (is_alone) {
        deliver(pairing, thread);
        begin(call, event);
    } else if (event->origin.time != UNKNOWN_TIME && event->origin.time >= call->origin.time) {
        call->duration = event->origin.time - call->origin.time;
    }
    call->has_exit = true;
    call->has_result = event->arg_count > 0;
    call->result = (int64_t)event->args[0];
    if (returns_too_much(call, call->result))
        call->result = (int64_t)call_requested(call);
    call->message_bytes = event->hidden;
    call->has_message_bytes = event->has_hidden;
    if (event->path != EMPTY_STRING)
        call->path = event->path;
    deliver(pairing, thread);
    thread->exit_reports = report;
    return is_alone;
}

static bool take_sample(struct pairing *pairing, const struct event *event)
{
    struct syscall_event role = event->type->role;
    if (role.phase == NOT_A_SYSCALL || (role.is_raw && event->arg_count == 0))
        return false;
    struct paired_thread *thread = thread_of(pairing, event->origin.tid);
    uint8_t report = role.is_raw ? REPORT_RAW : REPORT_NAMED;
    if (!event->syscall) {
        deliver(pairing, thread);
        return false;
    }
    return role.phase == SYSCALL_ENTRY ? take_entry(pairing, thread, event, report)
                                       : take_exit(pairing, thread, event, report);
}

bool pairing_take(struct pairing *pairing, const struct event *event)
{
    if (event->stored) {
        if (event->stored->call)
            pairing->sink.take(pairing->sink.context, event->stored->call);
        return event->stored->call;
    }
    if (event->kind == EVENT_SAMPLE)
        return take_sample(pairing, event);
    if (event->kind == EVENT_GAP)
        pairing_flush(pairing);
    else if (event->kind != EVENT_EXEC)
        deliver(pairing, thread_of(pairing, event->origin.tid));
    if (pairing->descriptors)
        descriptors_take_event(pairing->descriptors, event);
    return false;
}

void pairing_flush(struct pairing *pairing)
{
    for (uint32_t id = 0; id < pairing->threads.count; id++)
        deliver(pairing, table_value(&pairing->threads, id));
    table_clear(&pairing->threads);
    pairing->last_thread = TABLE_MISSING;
}
