#include "process/pairing.h"

#include <sys/socket.h>

#include "process/peer.h"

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

    /* Only for a sink that takes rows: the call's first sample, and what that points to. */
    struct sample first;
    struct buffer payload, branches;
};

void pairing_init(struct pairing *pairing, struct store *store, struct health *health,
                  struct sink sink)
{
    *pairing = (struct pairing){.store = store, .sink = sink, .last_thread = TABLE_MISSING};
    descriptors_init(&pairing->descriptors, store, &health->naming);
    table_init(&pairing->threads, sizeof(struct paired_thread));
}

static struct paired_thread *thread_of(struct pairing *pairing, int32_t tid)
{
    if (pairing->last_thread == TABLE_MISSING || pairing->last_tid != tid) {
        pairing->last_tid = tid;
        pairing->last_thread = table_intern(&pairing->threads, KEY_OF(tid));
    }
    return table_value(&pairing->threads, pairing->last_thread);
}

static struct optional amount_if(bool is_known, uint64_t amount)
{
    return known_if(is_known, (int64_t)saturating_add(0, amount));
}

static inline struct optional requested_by(const struct call *call)
{
    int8_t position = call->syscall->size_arg;
    return amount_if(call_has_arg(call, position), call_arg(call, position));
}

static struct optional offset_of(const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    if (syscall->offset_arg == NO_ARG || (syscall->family == FAMILY_WRITE && call_appends(call)))
        return (struct optional){0};
    int64_t given = (int64_t)call_arg(call, syscall->offset_arg);
    return call_has_arg(call, syscall->offset_arg) && given >= 0 ? known_if(true, given)
                                                                 : call->position;
}

static struct operation operation_of(const struct call *call)
{
    const struct syscall *syscall = call->syscall;
    struct descriptor source = {call_descriptor(call, syscall->source_arg), call->source_file};
    struct descriptor target = {call_descriptor(call, syscall->target_arg), call->target_file};
    if (syscall_takes_path(syscall) && !call->is_on_descriptor) {
        target = (struct descriptor){UNKNOWN_ID, call->path};
        source = (struct descriptor){UNKNOWN_ID, call->old_path};
    } else if (syscall->target_arg == NO_ARG) {
        target = source;
    }
    struct optional result = known_if(call->has_result, call->result);
    return (struct operation){
        .kind = syscall,
        .origin = call->origin,
        .cpu = call->cpu,
        .descriptor = target,
        .source = syscall_has_source(syscall) ? source : NO_DESCRIPTOR,
        .peer = call->peer,
        .offset = offset_of(call),
        .requested = requested_by(call),
        .bytes = syscall->returns_bytes ? bytes_in_result(result) : call->message_bytes,
        .duration = call->duration,
        .result = result,
        .has_entry = call->has_entry,
        .has_exit = call->has_exit,
        .is_synchronous = syscall->family == FAMILY_WRITE &&
                          (call->open_flags & O_DSYNC ||
                           call_arg(call, syscall->options_arg) & (RWF_DSYNC | RWF_SYNC)),
        .is_stream = call->is_stream,
    };
}

static void deliver(struct pairing *pairing, struct paired_thread *thread)
{
    const struct sink *sink = &pairing->sink;
    struct call *call = &thread->call;
    if (sink->wants_files)
        descriptors_finish(&pairing->descriptors, call);
    if (syscall_is_operation(call->syscall)) {
        struct operation operation = operation_of(call);
        if (pairing->watch)
            pairing->watch(pairing->watcher, &operation);
        sink->take_operation(sink->context, &operation);
        if (sink->take_row) {
            thread->first.origin = call->origin;
            sink->take_row(sink->context, &thread->first, &operation);
        }
    }
    call->has_entry = call->has_exit = false;
    thread->entry_reports = 0;
}

/* No exit will come for the thread's last call. */
static void end_call(struct pairing *pairing, struct paired_thread *thread)
{
    if (thread->call.has_entry)
        deliver(pairing, thread);
    thread->exit_reports = 0;
}

static struct slice copy_into(struct buffer *buffer, struct slice bytes)
{
    if (bytes.size)
        buffer_set(buffer, bytes);
    return slice_first(buffer_slice(buffer), bytes.size);
}

/* Ends the thread's last call, and starts another with its first sample. */
static void begin(struct pairing *pairing, struct paired_thread *thread,
                  const struct sample *sample)
{
    end_call(pairing, thread);
    struct call *call = &thread->call;
    call->syscall = sample->syscall;
    call->origin = sample->origin;
    call->cpu = sample->cpu;
    call->duration = call->message_bytes = call->position = (struct optional){0};
    call->has_args = call->has_result = call->has_hidden_arg = false;
    call->is_on_descriptor = call->is_stream = false;
    call->source_file = call->target_file = call->path = call->old_path = call->peer = EMPTY_STRING;
    call->openings[0] = call->openings[1] = call->copied_opening = call->open_flags = 0;
    if (pairing->sink.take_row && syscall_is_operation(sample->syscall)) {
        thread->first = *sample;
        thread->first.payload.bytes = copy_into(&thread->payload, sample->payload.bytes);
        thread->first.state.branches = copy_into(&thread->branches, sample->state.branches);
        thread->first.dump.size = thread->first.path_arg.size = thread->first.old_path_arg.size = 0;
    }
}

static bool repeats_entry(const struct paired_thread *thread, const struct sample *sample,
                          uint8_t report)
{
    const struct call *call = &thread->call;
    return call->has_entry && !(thread->entry_reports & report) &&
           call->syscall == sample->syscall &&
           (!call->has_args || sample->arg_count == 0 ||
            (uint32_t)call->args[0] == (uint32_t)sample->args[0]);
}

static bool take_entry(struct pairing *pairing, struct paired_thread *thread,
                       const struct sample *sample, uint8_t report)
{
    struct call *call = &thread->call;
    bool is_new = !repeats_entry(thread, sample, report);
    if (is_new) {
        begin(pairing, thread, sample);
        call->has_entry = true;
        call->has_args = sample->arg_count >= syscall_needed_args(sample->syscall);
        memcpy(call->args, sample->args, sizeof call->args);
        call->arg_count = sample->arg_count;
        call->hidden_arg = sample->hidden;
        call->has_hidden_arg = sample->has_hidden;
        if (pairing->sink.wants_files)
            descriptors_enter(&pairing->descriptors, call);
    } else if (sample->origin.stack != EMPTY_STACK &&
               (report == REPORT_NAMED || call->origin.stack == EMPTY_STACK)) {
        /* The raw event's stack has the kernel's entry code on top. */
        call->origin.stack = sample->origin.stack;
    }
    thread->entry_reports |= report;
    if (pairing->sink.wants_files && report == REPORT_NAMED && syscall_takes_path(call->syscall))
        descriptors_read_path(&pairing->descriptors, call, sample);
    return is_new;
}

/*
 * A thread's callers cannot change during a call. Dumps of two sizes may end at different depths.
 */
static bool callers_differ(const struct store *store, stack_id entry_id, stack_id exit_id)
{
    if (entry_id == exit_id || exit_id == EMPTY_STACK)
        return false;
    struct stored_stack a = store_stack(store, entry_id);
    struct stored_stack b = store_stack(store, exit_id);
    size_t shared = (a.depth < b.depth ? a.depth : b.depth);
    if (shared == 0 || stack_frame(a, 0) != stack_frame(b, 0) ||
        store_frame(store, stack_frame(a, 0))->flags & FRAME_KERNEL)
        return false;
    for (size_t i = 1;
         i < shared && stack_frame(a, i) != TRUNCATED_FRAME && stack_frame(b, i) != TRUNCATED_FRAME;
         i++)
        if (stack_frame(a, i) != stack_frame(b, i))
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
    struct optional requested = requested_by(call);
    return requested.is_known && call->syscall->returns_bytes && result > requested.value;
}

/* perf does not always say where it lost an exit and the next entry. */
static bool can_be_exit_of(const struct pairing *pairing, const struct call *call,
                           const struct sample *sample)
{
    return call->has_entry && call->syscall == sample->syscall &&
           sample->origin.tid != UNKNOWN_ID &&
           (sample->arg_count == 0 || !returns_too_much(call, (int64_t)sample->args[0]) ||
            may_return_more(call)) &&
           !callers_differ(pairing->store, call->origin.stack, sample->origin.stack);
}

static bool take_exit(struct pairing *pairing, struct paired_thread *thread,
                      const struct sample *sample, uint8_t report)
{
    struct call *call = &thread->call;
    if (thread->exit_reports && !(thread->exit_reports & report) &&
        call->syscall == sample->syscall) {
        thread->exit_reports = 0;
        return false;
    }

    bool is_alone = !can_be_exit_of(pairing, call, sample);
    if (is_alone)
        begin(pairing, thread, sample);
    else if (sample->origin.time != UNKNOWN_TIME && sample->origin.time >= call->origin.time)
        call->duration = amount_if(true, sample->origin.time - call->origin.time);
    call->has_exit = true;
    call->has_result = sample->arg_count > 0;
    call->result = (int64_t)sample->args[0];
    if (returns_too_much(call, call->result))
        call->result = requested_by(call).value;
    call->message_bytes = amount_if(sample->has_hidden, sample->hidden);
    if (sample->path != EMPTY_STRING)
        call->path = sample->path;
    if (sample->peer != EMPTY_STRING &&
        is_peer_of_message(store_string(pairing->store, call->peer),
                           store_string(pairing->store, sample->peer)))
        call->peer = sample->peer;
    deliver(pairing, thread);
    thread->exit_reports = report;
    return is_alone;
}

/* Returns whether the sample is the first of a call. */
static bool pair(struct pairing *pairing, const struct sample *sample)
{
    struct syscall_event role = sample->type->role;
    if (role.phase == NOT_A_SYSCALL || (role.is_raw && sample->arg_count == 0))
        return false;
    struct paired_thread *thread = thread_of(pairing, sample->origin.tid);
    uint8_t report = role.is_raw ? REPORT_RAW : REPORT_NAMED;
    if (!sample->syscall || sample->syscall->channel != VIA_SYSCALL) {
        end_call(pairing, thread);
        return false;
    }
    return role.phase == SYSCALL_ENTRY ? take_entry(pairing, thread, sample, report)
                                       : take_exit(pairing, thread, sample, report);
}

static void take_sample(void *context, const struct sample *sample)
{
    struct pairing *pairing = context;
    const struct sink *sink = &pairing->sink;
    /* A close takes the name away, so that is looked up first. */
    struct descriptor descriptor = NO_DESCRIPTOR;
    if (sink->needs_descriptor(sink->context, sample))
        descriptor = descriptor_in_fields(sink->wants_files ? &pairing->descriptors : NULL, sample);
    sink->take_sample(sink->context, sample, descriptor);

    bool begins_operation = pair(pairing, sample) && syscall_is_operation(sample->syscall);
    if (sink->take_row && !begins_operation) {
        struct operation none = no_operation(descriptor);
        sink->take_row(sink->context, sample, &none);
    }
}

static void give_up_waiting(struct pairing *pairing)
{
    for (uint32_t id = 0; id < pairing->threads.count; id++) {
        struct paired_thread *thread = table_value(&pairing->threads, id);
        end_call(pairing, thread);
        buffer_deinit(&thread->payload);
        buffer_deinit(&thread->branches);
    }
    table_clear(&pairing->threads);
    pairing->last_thread = TABLE_MISSING;
}

static void take_side_band(void *context, const struct side_band *side_band)
{
    struct pairing *pairing = context;
    if (side_band->kind == SIDE_BAND_GAP)
        give_up_waiting(pairing);
    else if (side_band->kind != SIDE_BAND_EXEC)
        end_call(pairing, thread_of(pairing, side_band->thread.tid));
    if (pairing->sink.wants_files)
        descriptors_take_side_band(&pairing->descriptors, side_band);
}

struct sample_sink pairing_sink(struct pairing *pairing)
{
    return (struct sample_sink){take_sample, take_side_band, pairing};
}

void pairing_finish(struct pairing *pairing)
{
    give_up_waiting(pairing);
    table_deinit(&pairing->threads);
    descriptors_deinit(&pairing->descriptors);
}
