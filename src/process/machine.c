#include "process/machine.h"

#include <inttypes.h>
#include <sys/mman.h>

struct thread {
    string_id comm;
    int32_t pid;
    uint32_t process; /* Its id in `processes`. */
    bool is_known;
    bool is_alive;
};

struct process {
    struct address_space space;
    size_t live_threads;
};

static struct binary *named_binary(struct machine *machine, enum binary_kind kind,
                                   struct slice name)
{
    return binaries_get(machine->binaries, kind, name, &(struct file_identity){0});
}

void machine_init(struct machine *machine, struct binaries *binaries)
{
    *machine = (struct machine){.binaries = binaries};
    table_init(&machine->threads, sizeof(struct thread));
    table_init(&machine->processes, sizeof(struct process));
    struct binary *kernel = named_binary(machine, BINARY_KERNEL, SLICE(KERNEL_BINARY_NAME));
    address_space_map(&machine->kernel, (struct mapping){0, UINT64_MAX, 0, kernel},
                      &machine->versions);
}

static struct process *process_number(const struct machine *machine, uint32_t id)
{
    return table_value(&machine->processes, id);
}

void machine_deinit(struct machine *machine)
{
    for (uint32_t id = 0; id < machine->processes.count; id++)
        address_space_deinit(&process_number(machine, id)->space);
    table_deinit(&machine->processes);
    table_deinit(&machine->threads);
    address_space_deinit(&machine->kernel);
}

static struct process *process_of(struct machine *machine, int32_t pid)
{
    return table_at(&machine->processes, KEY_OF(pid));
}

static void end_thread(struct machine *machine, struct thread *thread)
{
    if (thread->is_alive && process_number(machine, thread->process)->live_threads)
        process_number(machine, thread->process)->live_threads--;
    thread->is_alive = false;
}

static void start_thread(struct machine *machine, struct thread *thread, int32_t pid,
                         string_id comm)
{
    end_thread(machine, thread);
    *thread =
        (struct thread){comm, pid, table_intern(&machine->processes, KEY_OF(pid)), true, true};
    process_number(machine, thread->process)->live_threads++;
}

static string_id placeholder_comm(struct machine *machine, int32_t tid)
{
    struct buffer name = {0};
    if (tid == 0)
        buffer_add(&name, SLICE("swapper"));
    else if (tid != UNKNOWN_ID)
        buffer_printf(&name, ":%" PRId32, tid);
    string_id comm = store_add_string(machine->binaries->store, buffer_slice(&name));
    buffer_deinit(&name);
    return comm;
}

static struct thread *thread_of(struct machine *machine, int32_t pid, int32_t tid)
{
    struct table *threads = &machine->threads;
    if (threads->count == 0 || !slice_equals(table_key(threads, machine->last_thread), KEY_OF(tid)))
        machine->last_thread = table_intern(threads, KEY_OF(tid));
    struct thread *thread = table_value(threads, machine->last_thread);
    if (!thread->is_known || thread->pid != pid)
        start_thread(machine, thread, pid, placeholder_comm(machine, tid));
    return thread;
}

struct thread_view machine_thread(struct machine *machine, int32_t pid, int32_t tid)
{
    const struct thread *thread = thread_of(machine, pid, tid);
    return (struct thread_view){thread->comm, &process_number(machine, thread->process)->space};
}

size_t machine_live_processes(const struct machine *machine)
{
    size_t count = 0;
    for (uint32_t id = 0; id < machine->processes.count; id++)
        count += process_number(machine, id)->live_threads != 0;
    return count;
}

void machine_name_thread(struct machine *machine, int32_t pid, int32_t tid, struct slice comm)
{
    start_thread(machine, table_at(&machine->threads, KEY_OF(tid)), pid,
                 store_add_string(machine->binaries->store, comm));
}

void machine_exec(struct machine *machine, int32_t pid)
{
    address_space_deinit(&process_of(machine, pid)->space);
    /* A thread that takes over the first one's id gets no exit under its old one. */
    process_of(machine, pid)->live_threads = 1;
}

bool machine_take_comm(struct machine *machine, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    int32_t pid = (int32_t)bytes_u32(&in);
    int32_t tid = (int32_t)bytes_u32(&in);
    struct slice name = bytes_string(&in);
    if (in.overrun)
        return false;

    machine_name_thread(machine, pid, tid, name);
    if (record->misc & PERF_RECORD_MISC_COMM_EXEC)
        machine_exec(machine, pid);
    return true;
}

bool task_ids_parse(const struct record *record, struct task_ids *ids)
{
    struct byte_cursor in = bytes_of(record->body);
    if (record->type == PERF_RECORD_COMM) {
        ids->parent_pid = ids->pid = (int32_t)bytes_u32(&in);
        ids->parent_tid = ids->tid = (int32_t)bytes_u32(&in);
    } else {
        bytes_copy(&in, ids, sizeof *ids);
    }
    return !in.overrun;
}

static void fork_thread(struct machine *machine, struct task_ids ids, bool is_made_up)
{
    const struct thread *parent = table_get(&machine->threads, KEY_OF(ids.parent_tid));
    string_id comm = parent && parent->is_known && !is_made_up ? parent->comm
                                                               : placeholder_comm(machine, ids.tid);
    start_thread(machine, table_at(&machine->threads, KEY_OF(ids.tid)), ids.pid, comm);

    if (ids.pid != ids.parent_pid && ids.pid == ids.tid) {
        struct process *child = process_of(machine, ids.pid);
        const struct process *origin = table_get(&machine->processes, KEY_OF(ids.parent_pid));
        address_space_deinit(&child->space);
        if (origin && !is_made_up)
            address_space_copy(&child->space, &origin->space);
    }
}

void machine_fork(struct machine *machine, struct task_ids ids)
{
    fork_thread(machine, ids, false);
}

bool machine_take_fork(struct machine *machine, const struct record *record)
{
    struct task_ids ids;
    if (!task_ids_parse(record, &ids))
        return false;
    /* perf makes such a record up for a process that was running already. */
    fork_thread(machine, ids, record->misc & MISC_FORK_BEFORE_EXEC);
    return true;
}

void machine_end_thread(struct machine *machine, struct thread_ids ids)
{
    end_thread(machine, thread_of(machine, ids.pid, ids.tid));
    if (process_of(machine, ids.pid)->live_threads)
        return;

    int32_t *slot = &machine->exited[machine->exit_count % RECENT_EXITS];
    if (machine->exit_count++ >= RECENT_EXITS && process_of(machine, *slot)->live_threads == 0)
        address_space_deinit(&process_of(machine, *slot)->space);
    *slot = ids.pid;
}

bool machine_take_exit(struct machine *machine, const struct record *record)
{
    struct task_ids ids;
    if (!task_ids_parse(record, &ids))
        return false;
    machine_end_thread(machine, (struct thread_ids){ids.pid, ids.tid});
    return true;
}

static bool is_anonymous(struct slice name)
{
    static const char *const prefixes[] = {"//anon",  "/dev/zero", "/anon_hugepage", "/SYSV",
                                           "/memfd:", "[heap]",    "[stack",         "[anon"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (slice_starts(name, prefixes[i]))
            return true;
    return false;
}

void machine_map_code(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                      struct slice name, const struct file_identity *identity)
{
    if (is_anonymous(name)) {
        struct buffer path = {0};
        buffer_printf(&path, "/tmp/perf-%" PRId32 ".map", thread.pid);
        mapping.binary = named_binary(machine, BINARY_JIT, buffer_slice(&path));
        mapping.offset = mapping.start;
        buffer_deinit(&path);
    } else if (slice_is(name, "[vdso]")) {
        mapping.binary = binaries_get(machine->binaries, BINARY_VDSO, name, identity);
        mapping.offset = 0;
    } else {
        enum binary_kind kind = slice_starts(name, "/") ? BINARY_FILE : BINARY_NAMELESS;
        mapping.binary = binaries_get(machine->binaries, kind, name, identity);
    }
    if (machine->watcher.examine)
        mapping.binary = machine->watcher.examine(machine->watcher.context, thread.tid, &mapping);
    address_space_map(&process_of(machine, thread.pid)->space, mapping, &machine->versions);
}

static void map_kernel_code(struct machine *machine, struct mapping mapping, struct slice name,
                            const struct file_identity *identity)
{
    struct binaries *binaries = machine->binaries;
    /* The kernel's own name ends in that of a symbol, whose address stands in for the offset. */
    if (slice_drop_prefix(&name, KERNEL_BINARY_NAME)) {
        binaries->kernel_anchor = store_add_string(binaries->store, name);
        binaries->kernel_anchor_address = mapping.offset;
        if (identity->build_id.size)
            binaries_set_build_id(binaries, SLICE(KERNEL_BINARY_NAME), identity->build_id);
        return;
    }
    mapping.offset = mapping.start;
    mapping.binary = named_binary(machine, BINARY_KERNEL, name);
    address_space_map(&machine->kernel, mapping, &machine->versions);
}

static struct file_identity take_identity(struct byte_cursor *in, uint16_t misc)
{
    struct file_identity identity = {0};
    if (misc & MISC_MMAP_BUILD_ID) {
        size_t size = (uint8_t)bytes_u32(in);
        identity.build_id = build_id_of(slice_first(bytes_take(in, MAX_BUILD_ID_SIZE), size));
    } else {
        identity.major = bytes_u32(in);
        identity.minor = bytes_u32(in);
        identity.inode = bytes_u64(in);
        identity.generation = bytes_u64(in);
    }
    return identity;
}

bool machine_take_mmap(struct machine *machine, const struct record *record)
{
    struct byte_cursor in = bytes_of(record->body);
    int32_t pid = (int32_t)bytes_u32(&in);
    int32_t tid = (int32_t)bytes_u32(&in);
    struct mapping mapping = {.start = bytes_u64(&in)};
    if (__builtin_add_overflow(mapping.start, bytes_u64(&in), &mapping.end))
        mapping.end = UINT64_MAX;
    mapping.offset = bytes_u64(&in);

    struct file_identity identity = {0};
    bool is_code = !(record->misc & PERF_RECORD_MISC_MMAP_DATA);
    if (record->type == PERF_RECORD_MMAP2) {
        identity = take_identity(&in, record->misc);
        is_code = bytes_u32(&in) & PROT_EXEC;
        bytes_u32(&in);
    }
    struct slice name = bytes_string(&in);
    if (in.overrun)
        return false;

    int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode == PERF_RECORD_MISC_KERNEL) {
        map_kernel_code(machine, mapping, name, &identity);
    } else if (mode == PERF_RECORD_MISC_USER || mode == PERF_RECORD_MISC_CPUMODE_UNKNOWN) {
        if (is_code)
            machine_map_code(machine, (struct thread_ids){pid, tid}, mapping, name, &identity);
        else
            address_space_map(&process_of(machine, pid)->space, mapping, &machine->versions);
    }
    return true;
}
