#include "record/bpf/records.h"

#include "record/procfs.h"
#include "util/file.h"
#include "util/number.h"

enum {
    MINOR_BITS = 20 /* In the kernel's own device numbers. */
};

struct reported_thread {
    int32_t pid;
    string_id comm;
    struct name_slots slots;
};

void records_init(struct records *records, struct capture *capture, const struct program *program)
{
    *records = (struct records){.capture = capture, .last_thread = TABLE_MISSING};
    file_names_init(&records->names, &capture->store);
    stack_slots_init(&records->stacks, program, &capture->machine.tree);
    table_init(&records->threads, sizeof(struct reported_thread));
}

void records_deinit(struct records *records)
{
    for (uint32_t id = 0; id < records->threads.count; id++)
        buffer_deinit(
            &((struct reported_thread *)table_value(&records->threads, id))->slots.pieces);
    table_deinit(&records->threads);
    stack_slots_deinit(&records->stacks);
    file_names_deinit(&records->names);
}

static struct reported_thread *thread_of(struct records *records, int32_t tid)
{
    if (records->last_thread == TABLE_MISSING || records->last_tid != tid) {
        records->last_tid = tid;
        records->last_thread = table_intern(&records->threads, KEY_OF(tid));
    }
    return table_value(&records->threads, records->last_thread);
}

static const struct address_space *space_of(struct records *records, int32_t tid)
{
    int32_t pid = thread_of(records, tid)->pid;
    return machine_thread(&records->capture->machine, pid, pid).space;
}

static struct descriptor descriptor_in(const struct records *records, struct name_slots *slots,
                                       uint32_t slot, int32_t fd)
{
    return (struct descriptor){fd, file_names_in_slot(&records->names, slots, slot)};
}

static struct descriptor descriptor_of(struct records *records, struct name_slots *slots,
                                       const struct call_record *call)
{
    const struct syscall *kind = &syscalls[call->syscall];
    if (kind->family == FAMILY_OPEN)
        return (struct descriptor){UNKNOWN_ID,
                                   file_names_open(&records->names, slots, call->result)};
    if (syscall_descriptor_arg(kind) == NO_ARG)
        return NO_DESCRIPTOR;
    return descriptor_in(records, slots, (uint32_t)call->fd % DESCRIPTOR_SLOTS, call->fd);
}

static void take_call(struct records *records, const struct call_record *call)
{
    struct reported_thread *thread = thread_of(records, call->head.tid);
    const struct syscall *kind = &syscalls[call->syscall];
    uint8_t flags = call->head.flags;
    struct optional requested =
        known_if(flags & CALL_HAS_REQUESTED, (int64_t)saturating_add(0, call->requested));
    struct optional result = known_if(true, call->result);
    bool is_more = kind->returns_bytes && requested.is_known && result.value > requested.value;
    /* With MSG_TRUNC it is the datagram's size. Else the iovecs have changed since the entry. */
    if (is_more && kind->is_for_sockets)
        result = requested;
    else if (is_more)
        requested.is_known = false;
    struct operation operation = {
        .kind = kind,
        .origin = {call->time, thread->pid, call->head.tid, thread->comm,
                   stack_of_call(&records->stacks, call)},
        .cpu = call->head.cpu,
        .descriptor = descriptor_of(records, &thread->slots, call),
        .source = kind->family == FAMILY_COPY
                      ? descriptor_in(records, &thread->slots, SLOT_OF_SOURCE, call->source_fd)
                      : NO_DESCRIPTOR,
        .requested = requested,
        .bytes = kind->returns_bytes
                     ? bytes_in_result(result)
                     : known_if(flags & CALL_HAS_MESSAGE_BYTES, (int64_t)call->message_bytes),
        .duration = known_if(flags & CALL_HAS_ENTRY, (int64_t)call->duration),
        .result = result,
        .has_entry = flags & CALL_HAS_ENTRY,
        .has_exit = true,
    };
    records->calls++;
    struct sender *sender = &records->capture->sender;
    sender_add_operation(sender, &operation);
    if (sender->batch.events.size >= FULL_BATCH_SIZE)
        sender_flush(sender);
}

static void take_thread(struct records *records, const struct thread_record *record)
{
    struct reported_thread *thread = thread_of(records, record->head.tid);
    thread->pid = record->pid;
    thread->comm = store_add_string(&records->capture->store,
                                    (struct slice){record->comm, strnlen(record->comm, COMM_SIZE)});
}

static void take_name(struct records *records, const struct name_record *record, struct slice text)
{
    struct reported_thread *thread = thread_of(records, record->head.tid);
    file_names_take(&records->names, &thread->slots, thread->pid, record, text);
}

static void take_chdir(struct records *records, const struct chdir_record *record)
{
    struct reported_thread *thread = thread_of(records, record->head.tid);
    file_names_chdir(&records->names, &thread->slots, thread->pid, record->has_argument);
}

static void take_fork(struct records *records, const struct fork_record *record)
{
    int32_t pid = record->head.tid;
    machine_fork(&records->capture->machine, (struct thread_ids){pid, pid},
                 (struct thread_ids){record->parent_pid, record->parent_pid}, false);
    file_names_fork(&records->names, record->parent_pid, pid);
}

static void take_mapping(struct records *records, const struct mapping_record *record)
{
    const struct reported_thread *thread = thread_of(records, record->head.tid);
    struct thread_ids ids = {thread->pid, record->head.tid};
    struct machine *machine = &records->capture->machine;
    struct file_identity identity = {0};
    struct slice name = record->head.flags == MAPPING_VDSO ? SLICE("[vdso]") : SLICE("//anon");
    if (record->head.flags == MAPPING_UNKNOWN) {
        if (procfs_is_ours())
            procfs_map_code(ids, record->start, record->end, machine);
        return;
    }
    if (record->head.flags == MAPPING_OF_FILE) {
        const struct named_file *code = &thread->slots.files[SLOT_OF_CODE];
        name = store_string(&records->capture->store, code->name);
        identity = (struct file_identity){code->opening.inode, record->generation,
                                          record->device >> MINOR_BITS,
                                          .minor = record->device % (1U << MINOR_BITS)};
        identity.stamp = stamp_of((int64_t)record->size, record->seconds, record->nanoseconds);
    }
    uint64_t end = (record->end + STACK_PAGE_SIZE - 1) / STACK_PAGE_SIZE * STACK_PAGE_SIZE;
    machine_map_code(machine, ids, (struct mapping){record->start, end, record->offset, NULL}, name,
                     &identity);
}

void records_take(struct records *records, struct slice record)
{
    const void *start = record.data;
    const struct record_head *head = start;
    struct machine *machine = &records->capture->machine;
    switch ((enum record_kind)head->kind) {
    case RECORD_CALL:
        take_call(records, start);
        break;
    case RECORD_THREAD:
        take_thread(records, start);
        break;
    case RECORD_NAME:
        take_name(records, start, slice_after(record, sizeof(struct name_record)));
        break;
    case RECORD_CHDIR:
        take_chdir(records, start);
        break;
    case RECORD_STACK:
        stack_slots_take_walk(&records->stacks, space_of(records, head->tid), start,
                              slice_after(record, sizeof(struct stack_record)));
        break;
    case RECORD_STACK_PAGE:
        stack_slots_take_page(&records->stacks, start);
        break;
    case RECORD_STACK_COPY:
        stack_slots_take_copy(&records->stacks, space_of(records, head->tid), start);
        break;
    case RECORD_FORK:
        take_fork(records, start);
        break;
    case RECORD_EXEC:
        machine_exec(machine, head->tid);
        break;
    case RECORD_EXIT:
        machine_end_thread(machine, (struct thread_ids){head->tid, head->tid});
        break;
    case RECORD_MAPPING:
        take_mapping(records, start);
        break;
    }
}
