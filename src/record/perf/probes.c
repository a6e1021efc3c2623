#include "record/perf/probes.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "input/perfdata/tracefs.h"
#include "record/perf/refusal.h"
#include "stack/unwind/arch.h"

enum {
    TASK_PROBE = 0, /* The index of the event that reports mappings, names, forks and exits. */
    MAX_PROBES = SYSCALL_LIMIT,
    NUMBER_LIMIT = 1024, /* Above every syscall's number. */
};

static const struct perf_event_attr common = {
    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU,
    .sample_period = 1,
    .sample_id_all = 1,
    .disabled = 1,
    .inherit = 1,
};

/* Returns 0 if this process may open the event, or else an errno. */
static int try_event(struct perf_event_attr attr)
{
    int fd = open_perf_event(attr, 0, -1);
    if (fd < 0)
        return errno;
    close(fd);
    return 0;
}

static struct perf_event_attr dummy_event(void)
{
    struct perf_event_attr attr = common;
    attr.type = PERF_TYPE_SOFTWARE;
    attr.config = PERF_COUNT_SW_DUMMY;
    return attr;
}

static int add_task_probe(struct probes *probes)
{
    struct perf_event_attr attr = dummy_event();
    attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = attr.build_id = 1;
    int cause = try_event(attr);
    /* Build ids came with Linux 5.12. */
    attr.build_id = cause != EINVAL;
    event_list_add(probes->events, KEY_OF(attr), SLICE(""));
    cause = cause == EINVAL ? try_event(attr) : cause;
    /* Mappings of data are too many to wake the reader for, so they go with the calls. One event
     * gives both them and the major faults, which show whether they reach the disk. */
    attr.config = PERF_COUNT_SW_PAGE_FAULTS_MAJ;
    attr.sample_type |= PERF_SAMPLE_ADDR;
    attr.mmap = attr.comm = attr.comm_exec = attr.task = 0;
    attr.mmap_data = 1;
    event_list_add(probes->events, KEY_OF(attr), SLICE(""));
    return cause;
}

/*
 * As in "(id >= 0 && (id < 2 || (id >= 17 && (id < 21))))". Each syscall of the program runs
 * through it, and this form ends at the first range that is not below its number.
 */
static void write_filter(struct buffer *filter, const bool numbers[NUMBER_LIMIT])
{
    size_t depth = 0;
    for (int number = 0; number < NUMBER_LIMIT; number++) {
        if (numbers[number] == (number > 0 && numbers[number - 1]))
            continue;
        buffer_printf(filter, numbers[number] ? "%s(id >= %d" : "%s(id < %d",
                      depth == 0        ? ""
                      : numbers[number] ? " || "
                                        : " && ",
                      number);
        depth++;
    }
    for (; depth; depth--)
        buffer_add_char(filter, ')');
}

/* `numbers` says which syscalls it is for, or is NULL for all. */
static void add_probe(struct probes *probes, uint64_t tracepoint, uint32_t stack_size,
                      const bool *numbers)
{
    if (numbers)
        write_filter(&probes->filters[probes->events->count], numbers);

    /* Even one register brings the word size, without which a 32-bit number would be misread. */
    struct perf_event_attr attr = common;
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.config = tracepoint;
    attr.sample_type |=
        PERF_SAMPLE_RAW | PERF_SAMPLE_REGS_USER | (stack_size ? PERF_SAMPLE_STACK_USER : 0);
    attr.sample_stack_user = stack_size;
    for (int i = 0; i < host_arch.register_count; i++)
        if (stack_size || i == host_arch.ip)
            attr.sample_regs_user |= UINT64_C(1) << host_arch.perf_numbers[i];
    event_list_add(probes->events, KEY_OF(attr), SLICE(""));
}

static const struct tracepoint *load(struct decoder *decoder, const struct buffer *tracefs,
                                     const char *event, const char *suffix)
{
    struct buffer folder = {0};
    buffer_add(&folder, buffer_slice(tracefs));
    buffer_printf(&folder, "/events/%s%s", event, suffix);
    const struct tracepoint *tracepoint =
        read_running_format(&decoder->tracepoints, buffer_slice(&folder));
    buffer_deinit(&folder);
    return tracepoint;
}

static bool copies_text(const struct tracepoint *tracepoint)
{
    for (size_t i = 0; i < tracepoint->field_count; i++)
        if (tracepoint->fields[i].pointee)
            return true;
    return false;
}

/* Returns its filter, to be written; or NULL if this kernel has no such tracepoint. */
static struct buffer *add_counter(struct probes *probes, const struct tracepoint *tracepoint,
                                  enum channel channel)
{
    if (!tracepoint)
        return NULL;
    struct perf_event_attr attr = common;
    attr.type = PERF_TYPE_TRACEPOINT;
    attr.config = tracepoint->id;
    attr.sample_period = 0;
    probes->counter_events[channel] = probes->events->count;
    event_list_add(probes->events, KEY_OF(attr), SLICE(""));
    return &probes->filters[probes->counter_events[channel]];
}

/* A ring that only waits, as Node's does, is no I/O. */
static void add_request_counters(struct probes *probes, struct decoder *decoder,
                                 const struct buffer *tracefs, const struct tracepoint *any_exit)
{
    const struct tracepoint *submission =
        load(decoder, tracefs, "io_uring/io_uring_submit_", "req");
    if (!submission)
        submission = load(decoder, tracefs, "io_uring/io_uring_submit_", "sqe");
    struct buffer *filter = add_counter(probes, submission, VIA_IO_URING);
    for (size_t i = 0; filter && i < syscall_count; i++)
        if (syscalls[i].channel == VIA_IO_URING)
            buffer_printf(filter, "%sopcode == %d", filter->size ? " || " : "", syscalls[i].opcode);
    /* Its own tracepoint would add a second hook to the exit of every syscall on the machine. */
    buffer_printf(add_counter(probes, any_exit, VIA_AIO), "id == %d && ret > 0", SYS_io_submit);
}

static bool add_syscall_probes(struct probes *probes, struct decoder *decoder,
                               struct buffer *tracefs, const struct record_settings *settings,
                               struct error *error)
{
    uint32_t stack_size = settings->stack_size;
    const struct tracepoint *entry = load(decoder, tracefs, "raw_syscalls/sys_enter", "");
    const struct tracepoint *leave = load(decoder, tracefs, "raw_syscalls/sys_exit", "");
    if (!entry || !leave)
        return fail(error, "cannot understand the formats in %s/events/raw_syscalls",
                    buffer_string(tracefs));

    bool with_stack[NUMBER_LIMIT] = {0};
    bool without_stack[NUMBER_LIMIT] = {0};
    bool all[NUMBER_LIMIT] = {0};
    for (const struct syscall *syscall = syscalls; syscall < syscalls + syscall_count; syscall++) {
        int number = syscall->numbers[host_syscall_abi()];
        if (number < 0 || !needs_syscall(settings, syscall))
            continue;
        const struct tracepoint *own =
            syscall_takes_path(syscall)
                ? load(decoder, tracefs, "syscalls/sys_enter_", syscall_tracepoint_name(syscall))
                : NULL;
        if (own && (syscall->effect != EFFECT_NONE || (probes->names_metadata && copies_text(own))))
            add_probe(probes, own->id, stack_size, NULL);
        else
            (syscall_is_operation(syscall) || syscall_takes_path(syscall) ? with_stack
                                                                          : without_stack)[number] =
                true;
        all[number] = true;
    }
    if (memchr(with_stack, true, sizeof with_stack))
        add_probe(probes, entry->id, stack_size, with_stack);
    add_probe(probes, entry->id, 0, without_stack);
    add_probe(probes, leave->id, 0, all);
    add_request_counters(probes, decoder, tracefs, leave);
    return true;
}

bool probes_are_allowed(struct error *error)
{
    int cause = try_event(dummy_event());
    struct buffer tracefs = {0};
    bool ok = cause ? explain_perf_refusal(cause, error) : find_tracefs(&tracefs, error);
    buffer_deinit(&tracefs);
    return ok;
}

/* Each syscall that is named takes a descriptor for each thread and processor. */
static bool can_afford_names(size_t thread_count)
{
    enum {
        MOST_INSTANCES = 8192, /* More would make an attachment take seconds. */
        PART_OF_LIMIT = 4,
    };
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    uint64_t needed = 0;
    for (size_t i = 0; i < syscall_count; i++)
        needed += syscall_takes_path(&syscalls[i]) && syscalls[i].channel == VIA_SYSCALL;
    needed *= thread_count * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    return (thread_count == 1 || needed <= MOST_INSTANCES) &&
           needed <= limit.rlim_cur / PART_OF_LIMIT;
}

bool probes_init(struct probes *probes, struct decoder *decoder,
                 const struct record_settings *settings, size_t thread_count, struct error *error)
{
    *probes = (struct probes){.names_metadata = can_afford_names(thread_count),
                              .events = &decoder->events,
                              .filters = must_calloc(MAX_PROBES, sizeof(struct buffer))};
    int cause = add_task_probe(probes);
    if (cause)
        return explain_perf_refusal(cause, error);
    struct buffer tracefs = {0};
    bool ok = find_tracefs(&tracefs, error) &&
              add_syscall_probes(probes, decoder, &tracefs, settings, error);
    buffer_deinit(&tracefs);
    return ok;
}

/*
 * Closing the last event of a tracepoint waits for all processors, some 50 ms each time. A socket
 * that is in its own queue is garbage, which the kernel frees in the background with all it holds.
 */
static void close_in_background(const int *fds, size_t count)
{
    /* If any of this fails, they are merely closed in the foreground. */
    int pair[2] = {-1, -1};
    socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, pair);
    _Alignas(struct cmsghdr) char room[CMSG_SPACE((MAX_PROBES + 1) * sizeof *fds)] = {0};
    size_t size = (count + 1) * sizeof *fds;
    struct msghdr message = {.msg_control = room, .msg_controllen = CMSG_SPACE(size)};
    struct cmsghdr *rights = CMSG_FIRSTHDR(&message);
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(size), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(mempcpy(CMSG_DATA(rights), fds, count * sizeof *fds), &pair[1], sizeof *pair);
    sendmsg(pair[0], &message, MSG_DONTWAIT);
    for (size_t i = 0; i < count; i++)
        close(fds[i]);
    close(pair[1]);
    close(pair[0]);
}

void probes_deinit(struct probes *probes)
{
    /* One of each kind is closed last. */
    int last[MAX_PROBES];
    bool is_kept[MAX_PROBES] = {0};
    size_t kinds = 0;
    for (size_t i = 0; i < probes->count; i++) {
        const struct probe_instance *instance = &probes->instances[i];
        if (is_kept[instance->event])
            close(instance->fd);
        else
            last[kinds++] = instance->fd;
        is_kept[instance->event] = true;
    }
    if (kinds)
        close_in_background(last, kinds);
    free(probes->instances);
    for (size_t i = 0; probes->filters && i < MAX_PROBES; i++)
        buffer_deinit(&probes->filters[i]);
    free(probes->filters);
    *probes = (struct probes){0};
}

static bool read_count(const struct probe_instance *instance, uint64_t *count)
{
    return read(instance->fd, count, sizeof *count) == sizeof *count;
}

int probe_connect(struct probe_instance *instance)
{
    instance->is_connected =
        read_count(instance, &instance->unwritten.least) &&
        ioctl(instance->fd, PERF_EVENT_IOC_SET_OUTPUT, instance->ring_fd) == 0 &&
        read_count(instance, &instance->unwritten.most);
    return instance->is_connected ? 0 : errno;
}

int probes_watch(struct probes *probes, const struct rings *rings, int32_t tid, bool starts_at_exec)
{
    /* A child born meanwhile has only some. The task probe is last, so it is not reported. */
    for (size_t event = probes->events->count; event--;) {
        struct perf_event_attr attr = probes->events->events[event].attr;
        attr.disabled = attr.enable_on_exec = starts_at_exec;
        struct buffer *filter = &probes->filters[event];
        enum ring_use use = event == TASK_PROBE ? RING_OF_TASKS : RING_OF_CALLS;
        bool is_counter = !attr.sample_period;
        for (size_t cpu = 0; cpu < (is_counter ? 1 : rings->cpu_count); cpu++) {
            const struct ring *ring = ring_of(rings, cpu, use);
            int fd = open_perf_event(attr, tid, is_counter ? -1 : ring->cpu);
            if (fd < 0)
                return errno;
            RESERVE(probes->instances, probes->capacity, probes->count + 1);
            struct probe_instance *instance = &probes->instances[probes->count++];
            *instance =
                (struct probe_instance){fd, is_counter ? NO_RING : use, event, .ring_fd = ring->fd};

            uint64_t id = 0;
            if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
                (filter->size &&
                 ioctl(fd, PERF_EVENT_IOC_SET_FILTER, buffer_string(filter)) != 0) ||
                (starts_at_exec && !is_counter && probe_connect(instance) != 0))
                return errno;
            event_list_add_id(probes->events, event, id);
        }
    }
    return 0;
}

bool probe_stop(const struct probe_instance *instance, struct sample_count *total)
{
    struct sample_count count;
    bool ok = read_count(instance, &count.least);
    ioctl(instance->fd, PERF_EVENT_IOC_DISABLE, 0);
    if (!ok || !read_count(instance, &count.most))
        return false;
    total->least += count.least - instance->unwritten.most;
    total->most += count.most - instance->unwritten.least;
    return true;
}

bool probes_counted_requests(const struct probes *probes, enum channel channel)
{
    uint64_t count = 0;
    for (size_t i = 0; i < probes->count && !count; i++)
        if (probes->instances[i].use == NO_RING &&
            probes->instances[i].event == probes->counter_events[channel])
            read_count(&probes->instances[i], &count);
    return count;
}
