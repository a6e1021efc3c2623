#include "record/bpf/operations.h"

#include "process/peer.h"

void take_file_in_slot(struct operation *operation, const struct file_names *names,
                       struct name_slots *slots, uint32_t slot)
{
    operation->descriptor.file = file_names_in_slot(names, slots, slot);
    if (!family_table[operation->kind->family].moves_bytes)
        return;
    operation->peer = slots->files[slot].peer;
    operation->is_stream = slots->files[slot].is_stream;
}

static void find_files(struct operation *operation, struct file_names *names,
                       struct name_slots *slots, const struct call_record *call)
{
    const struct syscall *kind = operation->kind;
    if (call->head.flags & CALL_HAS_FILE) {
        operation->descriptor.file = kind->effect == EFFECT_OPEN
                                         ? file_names_open(names, slots, call->result)
                                         : slots->files[SLOT_OF_ARGUMENT].name;
        if (kind->old_path_arg != NO_ARG)
            operation->source.file = slots->files[SLOT_OF_OLD_ARGUMENT].name;
        return;
    }
    if (syscall_descriptor_arg(kind) == NO_ARG)
        return;
    operation->descriptor.fd = call->fd;
    take_file_in_slot(operation, names, slots, slot_of_descriptor(call->fd, false));
    if (kind->family == FAMILY_COPY) {
        const struct named_file *source = &slots->files[SLOT_OF_SOURCE];
        operation->source =
            (struct descriptor){call->source_fd, file_names_in_slot(names, slots, SLOT_OF_SOURCE)};
        operation->peer = operation->peer != EMPTY_STRING ? operation->peer : source->peer;
        operation->is_stream |= source->is_stream;
    }
    string_id given = slots->files[SLOT_OF_ARGUMENT].peer;
    if (call->head.flags & CALL_HAS_ADDRESS &&
        is_peer_of_message(store_string(names->store, operation->peer),
                           store_string(names->store, given)))
        operation->peer = given;
}

struct operation start_operation(struct file_names *names, struct reported_thread *thread,
                                 const struct call_record *call)
{
    uint8_t flags = call->head.flags;
    struct operation operation = {
        .kind = &syscalls[call->syscall],
        .origin = {call->time, thread->pid, call->head.tid, thread->comm, EMPTY_STACK},
        .cpu = call->head.cpu,
        .descriptor = NO_DESCRIPTOR,
        .source = NO_DESCRIPTOR,
        .offset =
            known_if(flags & CALL_HAS_OFFSET && call->offset <= INT64_MAX, (int64_t)call->offset),
        .requested =
            known_if(flags & CALL_HAS_REQUESTED, (int64_t)saturating_add(0, call->requested)),
        .bytes = known_if(flags & CALL_HAS_MESSAGE_BYTES, (int64_t)call->message_bytes),
        .is_synchronous = flags & CALL_IS_SYNCHRONOUS,
    };
    find_files(&operation, names, &thread->slots, call);
    return operation;
}

void end_operation(struct operation *operation, int64_t result)
{
    const struct syscall *kind = operation->kind;
    struct optional *requested = &operation->requested;
    bool is_more = kind->returns_bytes && requested->is_known && result > requested->value;
    /* With MSG_TRUNC it is the datagram's size. Else the iovecs have changed since the entry. */
    if (is_more && kind->is_for_sockets)
        result = requested->value;
    else if (is_more)
        *requested = (struct optional){0};
    operation->result = known_if(true, result);
    operation->has_exit = true;
    if (kind->returns_bytes)
        operation->bytes = bytes_in_result(operation->result);
}

void send_operation(struct capture *capture, const struct operation *operation)
{
    capture->health.counted_events++;
    capture->health.disk.explained += (uint64_t)operation->disk.value;
    sender_add_operation(&capture->sender, operation);
    if (capture->sender.batch.events.size >= FULL_BATCH_SIZE)
        sender_flush(&capture->sender);
}
