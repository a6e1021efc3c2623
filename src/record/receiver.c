#include "record/receiver.h"

#include "process/pairing.h"
#include "util/byte_cursor.h"
#include "util/clock.h"

#define CHECKPOINT_INTERVAL (200 * MILLISECOND)

void receiver_init(struct receiver *receiver, struct relay *relay, const struct record_job *job)
{
    *receiver = (struct receiver){.relay = relay, .job = job};
    definitions_init(&receiver->known, job);

    /*
     * Whichever tracepoint reported a call, it goes by the name of its own. What a backend cannot
     * see is declared too: if the program does any, the backend raises a doubt.
     */
    struct buffer name = {0};
    for (const struct syscall *each = syscalls; each < syscalls + syscall_count; each++) {
        bool is_here = each->channel != VIA_SYSCALL || each->numbers[host_syscall_abi()] >= 0;
        for (int phase = SYSCALL_ENTRY; phase <= SYSCALL_EXIT && is_here; phase++) {
            name.size = 0;
            add_event_of_syscall(&name, each, (enum syscall_phase)phase);
            receiver->types[syscall_index(each)][phase] =
                store_add_event_type(job->store, buffer_slice(&name));
            if (!syscall_is_operation(each) || job->settings.is_wanted[syscall_index(each)])
                job->sink.declare(job->sink.context, buffer_slice(&name));
        }
    }
    buffer_deinit(&name);
}

void receiver_deinit(struct receiver *receiver)
{
    definitions_deinit(&receiver->known);
}

static struct origin own_origin(struct receiver *receiver, struct origin origin)
{
    origin.comm = receiver->known.strings[origin.comm];
    origin.stack = definitions_stack(&receiver->known, origin.stack);
    return origin;
}

/* It needs no pairing, and counts as one event. */
static void take_operation(struct receiver *receiver, struct byte_cursor *in)
{
    struct operation operation;
    bytes_copy(in, &operation, sizeof operation);
    if (!operation.kind)
        return;
    operation.origin = own_origin(receiver, operation.origin);
    operation.descriptor.file = receiver->known.strings[operation.descriptor.file];
    operation.source.file = receiver->known.strings[operation.source.file];
    operation.peer = receiver->known.strings[operation.peer];
    enum syscall_phase phase = operation.has_entry ? SYSCALL_ENTRY : SYSCALL_EXIT;
    struct sample sample = {.type = receiver->types[syscall_index(operation.kind)][phase],
                            .origin = operation.origin,
                            .cpu = operation.cpu,
                            .period = 1,
                            .syscall = operation.kind};
    receiver->job->health->naming.opens += operation.kind->family == FAMILY_OPEN;
    perf_maps_take_operation(&receiver->known.maps, &operation);
    sink_take_paired(&receiver->job->sink, &sample, &operation);
}

static void take_sample(struct receiver *receiver, struct byte_cursor *in, string_id path)
{
    struct relayed_sample relayed;
    bytes_copy(in, &relayed, sizeof relayed);
    struct sample sample = {
        .type = receiver->types[relayed.syscall][relayed.is_exit ? SYSCALL_EXIT : SYSCALL_ENTRY],
        .origin = own_origin(receiver, relayed.origin),
        .cpu = relayed.cpu,
        .period = 1,
        .syscall = &syscalls[relayed.syscall],
        .arg_count = relayed.arg_count,
        .has_hidden = relayed.has_hidden,
        .path = path,
        .peer = receiver->known.strings[relayed.peer],
    };
    bytes_copy(in, sample.args, relayed.arg_count * sizeof *sample.args);
    if (relayed.has_hidden)
        sample.hidden = bytes_u64(in);
    sample.path_arg = bytes_take(in, relayed.path_arg_size);
    sample.old_path_arg = bytes_take(in, relayed.old_path_arg_size);
    receiver->samples.take_sample(receiver->samples.context, &sample);
}

static void take_side_band(struct receiver *receiver, struct byte_cursor *in, string_id name)
{
    struct side_band side_band;
    bytes_copy(in, &side_band, sizeof side_band);
    if (side_band.kind == SIDE_BAND_DESCRIPTOR || side_band.kind == SIDE_BAND_PEER)
        side_band.descriptor.name = name;
    if (side_band.kind == SIDE_BAND_GAP)
        receiver->job->health->lost_events = side_band.lost_so_far;
    receiver->samples.take_side_band(receiver->samples.context, &side_band);
}

static void take_event(struct receiver *receiver, struct byte_cursor *in)
{
    struct relayed_head head;
    bytes_copy(in, &head, sizeof head);
    if (head.kind == RELAYS_OPERATION)
        take_operation(receiver, in);
    else if (head.kind == RELAYS_SAMPLE)
        take_sample(receiver, in, receiver->known.strings[head.path]);
    else
        take_side_band(receiver, in, receiver->known.strings[head.path]);
}

static void watch_operation(void *maps, const struct operation *operation)
{
    perf_maps_take_operation(maps, operation);
}

void *receiver_run(void *context)
{
    struct receiver *receiver = context;
    const struct recorder_hooks *hooks = &receiver->job->hooks;
    struct pairing pairing;
    pairing_init(&pairing, receiver->job->store, receiver->job->health, receiver->job->sink);
    pairing.descriptors.sees_moves = records_all_moves(&receiver->job->settings);
    pairing.watch = watch_operation;
    pairing.watcher = &receiver->known.maps;
    receiver->samples = pairing_sink(&pairing);
    bool has_begun = false;
    uint64_t due = UINT64_MAX; /* When to commit what has come since the last checkpoint. */
    while (!relay_has_ended(receiver->relay)) {
        const struct relay_batch *batch = relay_receive(receiver->relay, CHECKPOINT_INTERVAL / 4);
        if (batch && !has_begun) {
            hooks->begin(hooks->context);
            has_begun = true;
        }
        if (batch) {
            for (struct byte_cursor in = bytes_of(buffer_slice(&batch->definitions)); in.rest.size;)
                definitions_take(&receiver->known, &in);
            for (struct byte_cursor in = bytes_of(buffer_slice(&batch->events)); in.rest.size;)
                take_event(receiver, &in);
            relay_finish_batch(receiver->relay);
            due = due == UINT64_MAX ? monotonic_time() + CHECKPOINT_INTERVAL : due;
        }
        if (monotonic_time() >= due) {
            hooks->checkpoint(hooks->context);
            due = UINT64_MAX;
        }
    }
    pairing_finish(&pairing);
    definitions_finish(&receiver->known);
    return NULL;
}
