#include "record/ptrace/unseen.h"

#include <inttypes.h>
#include <strings.h>
#include <sys/mman.h>

enum {
    ENTER_FLAGS_ARG = 3,
    ENTER_REGISTERED_RING = 1 << 4, /* Its first argument is then no descriptor. */
    MMAP_PROTECTION_ARG = 2,
    MMAP_FLAGS_ARG = 3,
    MMAP_FD_ARG = 4,
    MMAP_OFFSET_ARG = 5,
};

static bool take_labelled(struct slice text, const char *label, uint64_t *number)
{
    slice_split(&text, label);
    text = slice_trim_start(text);
    return take_decimal(&text, number);
}

/* The kernel gives a name such as "READV", or before Linux 6.0 the number. */
static bool is_io_opcode(struct slice word)
{
    uint64_t number = UINT64_MAX;
    take_decimal(&(struct slice){word.data, word.size}, &number);
    for (const struct syscall *each = syscalls; each < syscalls + syscall_count; each++) {
        struct slice name = slice_of(each->name);
        if (slice_drop_prefix(&name, "io_uring:") &&
            (each->opcode == number ||
             (name.size == word.size && strncasecmp(name.data, word.data, word.size) == 0)))
            return true;
    }
    return false;
}

/* Whether the entries that wait in a ring's fdinfo are all listed there, and none is I/O. */
static bool are_idle(struct slice text, uint32_t count)
{
    for (; count; count--) {
        slice_split(&text, "opcode:");
        if (!text.size || is_io_opcode(slice_split(&text, ",")))
            return false;
    }
    return true;
}

/* Returns false if the descriptor is no ring. */
static bool examine_ring(struct tracer *tracer, struct thread_ids thread, int32_t fd)
{
    tracer->other_text.size = 0;
    buffer_printf(&tracer->other_text, "fdinfo/%" PRId32, fd);
    procfs_read(thread.tid, buffer_string(&tracer->other_text), &tracer->text);
    struct slice text = buffer_slice(&tracer->text);
    uint64_t head;
    uint64_t tail;
    if (!take_labelled(text, "\nSqHead:", &head) || !take_labelled(text, "\nSqTail:", &tail))
        return false;
    const int32_t key[] = {thread.pid, fd};
    struct watched_ring *ring = table_at(&tracer->rings, KEY_OF(key));
    bool has_missed = ring->is_open && (int32_t)((uint32_t)head - ring->examined) > 0;
    tracer->capture->health.unseen.has_io_uring |=
        has_missed || !are_idle(text, (uint32_t)(tail - head));
    *ring = (struct watched_ring){(uint32_t)tail, true};
    return true;
}

void watch_ring(struct tracer *tracer, struct thread_ids thread, int32_t fd, bool is_new)
{
    const int32_t key[] = {thread.pid, fd};
    *(struct watched_ring *)table_at(&tracer->rings, KEY_OF(key)) =
        (struct watched_ring){0, is_new};
    if (!is_new)
        examine_ring(tracer, thread, fd);
}

bool check_rings(struct tracer *tracer, int32_t pid)
{
    bool has_any = false;
    for (uint32_t id = 0; id < tracer->rings.count && !tracer->capture->health.unseen.has_io_uring;
         id++) {
        const int32_t *key = (const void *)table_key(&tracer->rings, id).data;
        if (((struct watched_ring *)table_value(&tracer->rings, id))->is_open &&
            (pid == UNKNOWN_ID || pid == key[0]))
            has_any |= examine_ring(tracer, procfs_live_thread(key[0]), key[1]);
    }
    return has_any;
}

void take_ring_entry(struct tracer *tracer, const struct tracee *tracee)
{
    const uint64_t *args = tracee->call.args;
    bool *has_io = &tracer->capture->health.unseen.has_io_uring;
    if (*has_io || (uint32_t)args[1] == 0)
        return;
    bool is_examined = args[ENTER_FLAGS_ARG] & ENTER_REGISTERED_RING
                           ? check_rings(tracer, tracee->ids.pid)
                           : examine_ring(tracer, tracee->ids, (int32_t)args[0]);
    *has_io |= !is_examined;
}

void take_ring_close(struct tracer *tracer, struct thread_ids thread, int32_t fd)
{
    const int32_t key[] = {thread.pid, fd};
    struct watched_ring *ring = tracer->rings.count ? table_get(&tracer->rings, KEY_OF(key)) : NULL;
    if (!ring || !ring->is_open)
        return;
    examine_ring(tracer, thread, fd);
    ring->is_open = false;
}

void take_data_mapping(struct tracer *tracer, const struct tracee *tracee)
{
    const uint64_t *args = tracee->call.args;
    procfs_name_descriptor(tracee->ids, (int32_t)args[MMAP_FD_ARG], &tracer->text);
    struct data_watcher watcher = tracer->capture->machine.data_watcher;
    watcher.note(watcher.context,
                 (struct data_mapping){tracee->ids.pid, 0, args[1], args[MMAP_OFFSET_ARG],
                                       buffer_slice(&tracer->text),
                                       args[MMAP_FLAGS_ARG] & MAP_SHARED &&
                                           args[MMAP_PROTECTION_ARG] & PROT_WRITE});
}
