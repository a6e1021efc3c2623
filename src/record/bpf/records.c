#include "record/bpf/records.h"

#include "record/procfs.h"
#include "util/file.h"
#include "util/number.h"

enum {
    MINOR_BITS = 20 /* In the kernel's own device numbers. */
};

void records_init(struct records *records, struct capture *capture, const struct program *program)
{
    *records = (struct records){.capture = capture, .last_thread = TABLE_MISSING};
    file_names_init(&records->names, &capture->store);
    stack_slots_init(&records->stacks, program, &capture->runtimes);
    requests_init(&records->requests, capture, &records->names, program->control->counts_disk);
    records->fault_kinds[0] = syscall_named(SLICE("fault:read"));
    records->fault_kinds[1] = syscall_named(SLICE("fault:write"));
    table_init(&records->threads, sizeof(struct reported_thread));
}

void records_finish(struct records *records)
{
    requests_finish(&records->requests);
}

void records_deinit(struct records *records)
{
    requests_deinit(&records->requests);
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

static struct stack_owner process_as_owner(struct records *records, int32_t pid)
{
    const struct address_space *space = machine_thread(&records->capture->machine, pid, pid).space;
    return (struct stack_owner){pid, space,
                                runtimes_of_process(&records->capture->runtimes, pid, space)};
}

static struct stack_owner owner_of(struct records *records, int32_t tid)
{
    return process_as_owner(records, thread_of(records, tid)->pid);
}

static void look_for_go(struct records *records, struct binary *binary, uint64_t image)
{
    if (!binary->times_loaded && binary->kind == BINARY_FILE)
        binaries_load(&records->capture->machine.binaries, binary);
    if (!binary->go.code_end)
        return;
    volatile struct control *control = records->stacks.runtimes.program->control;
    control->may_have_go[image % GO_IMAGE_SLOTS] = true;
    control->has_go = true;
}

void records_find_runtimes(struct records *records, int32_t pid, uint64_t image)
{
    struct stack_owner owner = process_as_owner(records, pid);
    for (size_t i = 0; i < owner.space->count; i++)
        look_for_go(records, owner.space->mappings[i].binary, image);
    if (owner.runtimes)
        give_plan(&records->stacks.runtimes, owner, image);
}

static void take_call(struct records *records, const struct call_record *call)
{
    struct operation operation =
        start_operation(&records->names, thread_of(records, call->head.tid), call);
    operation.origin.stack = stack_of_call(&records->stacks, call);
    operation.has_entry = call->head.flags & CALL_HAS_ENTRY;
    operation.duration = known_if(operation.has_entry, (int64_t)call->duration);
    operation.disk = known_if(records->requests.counts_disk, (int64_t)call->disk);
    end_operation(&operation, call->result);
    send_operation(records->capture, &operation);
}

/* A first write to a page may fetch it too, and is then two operations. The first has the time. */
static void take_fault(struct records *records, const struct call_record *fault)
{
    struct reported_thread *thread = thread_of(records, fault->head.tid);
    struct operation operation = {
        .origin = {fault->time, thread->pid, fault->head.tid, thread->comm,
                   stack_of_call(&records->stacks, fault)},
        .cpu = fault->head.cpu,
        .descriptor = NO_DESCRIPTOR,
        .source = NO_DESCRIPTOR,
        .offset = known_if(fault->head.flags & CALL_HAS_OFFSET, (int64_t)fault->offset),
        .duration = known_if(true, (int64_t)fault->duration),
        .result = known_if(true, 0),
        .has_entry = true,
        .has_exit = true,
    };
    if (fault->head.flags & CALL_HAS_FILE)
        operation.descriptor.file =
            file_names_in_slot(&records->names, &thread->slots, SLOT_OF_MAPPED);
    const uint64_t bytes[] = {fault->disk, fault->requested};
    for (size_t i = 0; i < COUNT_OF(bytes); i++) {
        if (!bytes[i])
            continue;
        operation.kind = records->fault_kinds[i];
        operation.disk = known_if(true, (int64_t)bytes[i]);
        send_operation(records->capture, &operation);
        operation.duration.value = 0;
    }
}

/* Returns false if the record is none of those that the kernel counts. */
static bool take_event(struct records *records, const void *start)
{
    const struct record_head *head = start;
    if (head->kind == RECORD_CALL)
        take_call(records, start);
    else if (head->kind == RECORD_FAULT)
        take_fault(records, start);
    else if (head->kind == RECORD_REQUEST)
        requests_submit(&records->requests, thread_of(records, head->tid), start);
    else if (head->kind == RECORD_BATCH)
        requests_end_batch(&records->requests, start, stack_of_call(&records->stacks, start));
    else if (head->kind == RECORD_PUNT)
        requests_punt(&records->requests, start);
    else if (head->kind == RECORD_COMPLETION)
        requests_complete(&records->requests, thread_of(records, head->tid), start);
    else
        return false;
    return true;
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
    file_names_chdir(&records->names, &thread->slots, thread->pid, record->fd);
}

static void take_fork(struct records *records, const struct fork_record *record)
{
    int32_t pid = record->head.tid;
    machine_fork(&records->capture->machine, (struct thread_ids){pid, pid},
                 (struct thread_ids){record->parent_pid, record->parent_pid}, false);
    file_names_fork(&records->names, record->parent_pid, pid);
}

static void plan_for_mapping(struct records *records, int32_t pid,
                             const struct mapping_record *record)
{
    const struct mapping *code = address_space_find(
        machine_thread(&records->capture->machine, pid, pid).space, record->start);
    if (code)
        look_for_go(records, code->binary, record->image);
    if (!code || !is_runtime_binary(&records->capture->runtimes, code->binary))
        return;
    struct stack_owner owner = process_as_owner(records, pid);
    if (!owner.runtimes)
        return;
    give_plan(&records->stacks.runtimes, owner, record->image);
    give_plan_of_binary(&records->stacks.runtimes, owner, record, code->binary);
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
        records_find_runtimes(records, ids.pid, record->image);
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
    if (record->head.flags == MAPPING_OF_FILE)
        plan_for_mapping(records, ids.pid, record);
}

void records_take(struct records *records, struct slice record)
{
    const void *start = record.data;
    const struct record_head *head = start;
    struct machine *machine = &records->capture->machine;
    switch ((enum record_kind)head->kind) {
    case RECORD_PEER:
        file_names_take_peer(&records->names, &thread_of(records, head->tid)->slots, start);
        break;
    case RECORD_LISTENER:
        file_names_take_listener(&records->names, start);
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
        stack_slots_take_walk(&records->stacks, owner_of(records, head->tid), start,
                              slice_after(record, sizeof(struct stack_record)));
        break;
    case RECORD_STACK_PAGE:
        stack_slots_take_page(&records->stacks, start);
        break;
    case RECORD_STACK_COPY:
        stack_slots_take_copy(&records->stacks, owner_of(records, head->tid), start);
        break;
    case RECORD_PYTHON_TEXT:
        take_python_text(&records->stacks.runtimes, start,
                         slice_after(record, sizeof(struct python_text_record)));
        break;
    case RECORD_PYTHON_STACK:
        stack_slots_take_python(&records->stacks, start,
                                slice_after(record, sizeof(struct python_stack_record)));
        break;
    case RECORD_FORK:
        take_fork(records, start);
        break;
    case RECORD_EXEC:
        machine_exec(machine, head->tid);
        runtimes_forget(&records->capture->runtimes, head->tid);
        break;
    case RECORD_EXIT:
        machine_end_thread(machine, (struct thread_ids){head->tid, head->tid});
        runtimes_forget(&records->capture->runtimes, head->tid);
        break;
    case RECORD_MAPPING:
        take_mapping(records, start);
        break;
    default:
        records->calls += take_event(records, start);
    }
}
