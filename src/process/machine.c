#include "process/machine.h"

#include <inttypes.h>

#include "process/memory.h"

struct thread {
    string_id comm;
    int32_t pid;
    uint32_t process; /* Its id in `processes`. */
    bool is_known;
    bool is_alive;
};

struct process {
    struct address_space space;
    struct binary *program; /* The first file that it mapped, which is never unloaded. */
    size_t live_threads;
};

static struct binary *named_binary(struct machine *machine, enum binary_kind kind,
                                   struct slice name)
{
    return binaries_get(&machine->binaries, kind, name, &(struct file_identity){0});
}

void machine_init(struct machine *machine, struct store *store, struct health *health,
                  struct symbol_options symbols, bool unwinds_plainly)
{
    *machine = (struct machine){0};
    binaries_init(&machine->binaries, store, health, symbols);
    unwinder_init(&machine->unwinder, &machine->binaries, unwinds_plainly);
    table_init(&machine->threads, sizeof(struct thread));
    table_init(&machine->processes, sizeof(struct process));
    table_init(&machine->jit_memfds, 0);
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
    table_deinit(&machine->jit_memfds);
    address_space_deinit(&machine->kernel);
    unwinder_deinit(&machine->unwinder);
    binaries_deinit(&machine->binaries);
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
    string_id comm = store_add_string(machine->binaries.store, buffer_slice(&name));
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

const struct address_space *machine_space(struct machine *machine, int32_t pid)
{
    return &process_of(machine, pid)->space;
}

size_t machine_live_processes(const struct machine *machine)
{
    size_t count = 0;
    for (uint32_t id = 0; id < machine->processes.count; id++)
        count += process_number(machine, id)->live_threads != 0;
    return count;
}

bool machine_knows_process(const struct machine *machine, int32_t pid)
{
    return table_get(&machine->processes, KEY_OF(pid)) != NULL;
}

void machine_end_processes(struct machine *machine, bool (*is_running)(int32_t pid))
{
    for (uint32_t id = 0; id < machine->processes.count; id++) {
        int32_t pid = *(const int32_t *)(const void *)table_key(&machine->processes, id).data;
        if (process_number(machine, id)->live_threads && !is_running(pid))
            process_number(machine, id)->live_threads = 0;
    }
}

void machine_name_thread(struct machine *machine, int32_t pid, int32_t tid, struct slice comm)
{
    start_thread(machine, table_at(&machine->threads, KEY_OF(tid)), pid,
                 store_add_string(machine->binaries.store, comm));
}

void machine_exec(struct machine *machine, int32_t pid)
{
    address_space_deinit(&process_of(machine, pid)->space);
    process_of(machine, pid)->program = NULL;
    /* A thread that takes over the first one's id gets no exit under its old one. */
    process_of(machine, pid)->live_threads = 1;
}

void machine_fork(struct machine *machine, struct thread_ids child, struct thread_ids parent,
                  bool is_made_up)
{
    const struct thread *known = table_get(&machine->threads, KEY_OF(parent.tid));
    string_id comm = known && known->is_known && !is_made_up ? known->comm
                                                             : placeholder_comm(machine, child.tid);
    start_thread(machine, table_at(&machine->threads, KEY_OF(child.tid)), child.pid, comm);

    if (child.pid != parent.pid && child.pid == child.tid) {
        struct process *process = process_of(machine, child.pid);
        const struct process *origin = table_get(&machine->processes, KEY_OF(parent.pid));
        address_space_deinit(&process->space);
        process->program = origin && !is_made_up ? origin->program : NULL;
        if (origin && !is_made_up)
            address_space_copy(&process->space, &origin->space);
    }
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

static void examine(struct machine *machine, struct thread_ids thread, struct mapping *code)
{
    if (machine->watcher.examine)
        code->binary = machine->watcher.examine(machine->watcher.context, thread, code);
}

static struct mapping as_generated_code(struct machine *machine, struct thread_ids thread,
                                        struct mapping code)
{
    code.binary = binaries_get_perf_map(&machine->binaries, thread.pid, thread.pid);
    code.offset = code.start;
    examine(machine, thread, &code);
    return code;
}

/* How much code the binary has from a position on, which may be before its start in that page. */
static uint64_t size_of_code_at(struct binaries *binaries, struct binary *binary, uint64_t position)
{
    const uint64_t skips[] = {0, MEMORY_PAGE_SIZE - 1};
    for (size_t i = 0; i < COUNT_OF(skips); i++) {
        uint64_t address;
        if (binaries_own_address(binaries, binary, position + skips[i], &address) &&
            elf_file_code_at(binary->file, address).size)
            return skips[i] + elf_file_code_at(binary->file, address).size;
    }
    return 0;
}

/*
 * For huge pages, programs copy their code to anonymous memory at its own address. A library may
 * instead have been unloaded, which no record shows, so its bytes must be compared.
 */
static void map_if_moved(struct machine *machine, struct thread_ids thread, struct mapping range,
                         struct mapping original, bool is_certain)
{
    const struct mapping_watcher *watcher = &machine->watcher;
    if (!is_certain && !watcher->has_same_code)
        return;
    struct mapping moved = {range.start, range.end, position_in_binary(&original, range.start),
                            original.binary};
    uint64_t size = size_of_code_at(&machine->binaries, moved.binary, moved.offset);
    moved.end = size < moved.end - moved.start ? moved.start + size : moved.end;
    if (size && (is_certain || watcher->has_same_code(watcher->context, thread.tid, &moved)))
        address_space_map(&process_of(machine, thread.pid)->space, moved, &machine->versions);
}

void machine_find_moved_code(struct machine *machine, struct thread_ids thread,
                             struct mapping range, struct mapping before, struct slice name,
                             const struct file_identity *identity)
{
    before.binary = binaries_get(&machine->binaries, BINARY_FILE, name, identity);
    examine(machine, thread, &before);
    map_if_moved(machine, thread, range, before, false);
    /* lld leaves a page between segments in memory, and none in the file. */
    before.offset -= MEMORY_PAGE_SIZE;
    map_if_moved(machine, thread, range, before, false);
}

static void map_anonymous_code(struct machine *machine, struct thread_ids thread,
                               struct mapping range)
{
    struct process *process = process_of(machine, thread.pid);
    const struct mapping *found = address_space_find(&process->space, range.start);
    if (!found)
        found = address_space_find(&process->space, range.start - 1);
    struct mapping original = found ? *found : (struct mapping){0};
    address_space_map(&process->space, as_generated_code(machine, thread, range),
                      &machine->versions);
    if (original.binary && original.binary->kind == BINARY_FILE)
        map_if_moved(machine, thread, range, original, original.binary == process->program);
}

/* A runtime maps its jitdump only to make the file known. */
static bool is_jitdump(struct slice name)
{
    if (!slice_drop_suffix(&name, ".dump"))
        return false;
    name = slice_basename(name);
    return slice_drop_prefix(&name, "jit-") && is_all_digits(name);
}

static void map_code(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                     struct slice name, const struct file_identity *identity, bool is_binary)
{
    static const char *const anonymous[] = {"//anon", "/dev/zero", "/anon_hugepage", "/SYSV",
                                            "[heap]", "[stack",    "[anon"};
    if (SLICE_ANY(slice_starts, name, anonymous) ||
        (is_memfd(name) &&
         table_find(&machine->jit_memfds, KEY_OF(identity->inode)) != TABLE_MISSING)) {
        map_anonymous_code(machine, thread, mapping);
        return;
    }
    if (is_memfd(name))
        slice_drop_suffix(&name, " (deleted)");
    enum binary_kind kind = slice_is(name, "[vdso]")   ? BINARY_VDSO
                            : !slice_starts(name, "/") ? BINARY_NAMELESS
                            : is_jitdump(name)         ? BINARY_JITDUMP
                                                       : BINARY_FILE;
    mapping.offset = kind == BINARY_VDSO ? 0 : mapping.offset;
    mapping.binary = binaries_get(&machine->binaries, kind, name, identity);
    examine(machine, thread, &mapping);
    if (kind == BINARY_JITDUMP) {
        as_generated_code(machine, thread, mapping).binary->jitdump = mapping.binary;
    } else if (is_memfd(name) && !is_binary &&
               !binaries_is_elf(&machine->binaries, mapping.binary)) {
        /* Loaders run programs from a memfd, but compilers keep their code in one too. */
        table_intern(&machine->jit_memfds, KEY_OF(identity->inode));
        map_anonymous_code(machine, thread, mapping);
    } else {
        struct process *process = process_of(machine, thread.pid);
        process->program = process->program ? process->program : mapping.binary;
        address_space_map(&process->space, mapping, &machine->versions);
    }
}

void machine_map_code(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                      struct slice name, const struct file_identity *identity)
{
    map_code(machine, thread, mapping, name, identity, false);
}

void machine_map_segment(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                         struct slice name, const struct file_identity *identity)
{
    map_code(machine, thread, mapping, name, identity, !machine->binaries.options.is_live);
}

static void map_by_address(struct machine *machine, struct mapping mapping, struct binary *binary)
{
    mapping.offset = mapping.start;
    mapping.binary = binary;
    address_space_map(&machine->kernel, mapping, &machine->versions);
}

void machine_map_kernel(struct machine *machine, struct mapping mapping, struct slice name,
                        const struct file_identity *identity)
{
    struct binaries *binaries = &machine->binaries;
    /* The kernel's own name ends in that of a symbol, whose address stands in for the offset. */
    if (slice_drop_prefix(&name, KERNEL_BINARY_NAME)) {
        binaries->kernel_anchor = store_add_string(binaries->store, name);
        binaries->kernel_anchor_address = mapping.offset;
        if (identity->build_id.size)
            binaries_set_build_id(binaries, SLICE(KERNEL_BINARY_NAME), identity->build_id);
        return;
    }
    map_by_address(machine, mapping, named_binary(machine, BINARY_KERNEL, name));
}

void machine_map_ksymbol(struct machine *machine, struct mapping mapping, struct slice name)
{
    map_by_address(machine, mapping, binaries_get_ksymbol(&machine->binaries, name, mapping.start));
}

void machine_unmap_ksymbol(struct machine *machine, struct mapping mapping)
{
    map_by_address(machine, mapping,
                   named_binary(machine, BINARY_KERNEL, SLICE(KERNEL_BINARY_NAME)));
}

void machine_map_data(struct machine *machine, int32_t pid, struct mapping mapping)
{
    address_space_map(&process_of(machine, pid)->space, mapping, &machine->versions);
}
