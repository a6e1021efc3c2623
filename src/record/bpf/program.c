#include "record/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/bpf/refusal.h"
#include "record/bpf/watched.h"
#include "record/privileges.h"
#include "stack/unwind/arch.h"
#include "util/memory.h"

/* The Makefile names the file, and makes this object depend on it. */
__asm__(".pushsection .rodata\n.balign 8\nbpf_object_start:\n.incbin \"" BPF_OBJECT
        "\"\nbpf_object_end:\n.popsection\n");
extern const char bpf_object_start[], bpf_object_end[];

enum {
    DEFAULT_RING_SIZE = 32 << 20,
    MOST_SETS_PER_CPU = 64,
    MOST_SETS = 1024, /* Of 42 KB each. */
    VERIFIER_LOG_SIZE = 16 << 20,
};

static struct bpf_map *map_named(const struct program *program, const char *name)
{
    return bpf_object__find_map_by_name(program->object, name);
}

/* All processors share one ring. */
static uint32_t ring_size_for(const struct record_settings *settings)
{
    size_t wanted = settings->buffer_size * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
    uint32_t size = wanted ? MIN_RING_SIZE : DEFAULT_RING_SIZE;
    while (size < wanted && size < MAX_RING_SIZE)
        size *= 2;
    return size;
}

static uint32_t sets_per_cpu(size_t cpu_count)
{
    uint32_t count = MOST_SETS_PER_CPU;
    while (count > 1 && count * cpu_count > MOST_SETS)
        count /= 2;
    return count;
}

static void *map_into_memory(const struct program *program, const char *name, size_t size)
{
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                       bpf_map__fd(map_named(program, name)), 0);
    return start == MAP_FAILED ? NULL : start;
}

static struct bpf_program *part_named(const struct program *program, const char *name)
{
    return bpf_object__find_program_by_name(program->object, name);
}

/* The verifier's time is most of a recording's start. */
static void leave_out_unwanted(struct program *program, const struct record_settings *settings)
{
    for (struct bpf_program *part = NULL; (part = bpf_object__next_program(program->object, part));) {
        if (bpf_program__type(part) == BPF_PROG_TYPE_PERF_EVENT)
            bpf_program__set_autoload(part, wants_channel(settings, VIA_FAULT));
        else if (bpf_program__type(part) == BPF_PROG_TYPE_RAW_TRACEPOINT && part != part_named(program, "learn_surroundings"))
            bpf_program__set_autoload(part, wants_channel(settings, VIA_IO_URING));
    }
}

static bool load(struct program *program, const struct record_settings *settings, uint32_t ring_size, struct error *error)
{
    char *log = must_calloc(VERIFIER_LOG_SIZE, 1);
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "syscollapse", .kernel_log_buf = log,
                .kernel_log_size = VERIFIER_LOG_SIZE);
    /* Else libbpf seeks in the modules a type that this kernel lacks, and fails if it may not. */
    if (!has_capability(CAP_SYS_ADMIN))
        options.btf_custom_path = KERNEL_TYPES;
    libbpf_set_print(NULL);
    program->object = bpf_object__open_mem(bpf_object_start,
                                           (size_t)(bpf_object_end - bpf_object_start), &options);
    int cause = program->object ? 0 : errno;
    if (!cause) {
        uint32_t cpus = (uint32_t)program->cpu_count;
        bpf_map__set_max_entries(map_named(program, "ring"), ring_size);
        bpf_map__set_max_entries(map_named(program, "tallies"), cpus);
        bpf_map__set_max_entries(map_named(program, "walks"), cpus * LANE_COUNT);
        bpf_map__set_max_entries(map_named(program, "stack_sets"), cpus * (sets_per_cpu(cpus) + FAULT_SETS));
        leave_out_unwanted(program, settings);
        cause = -bpf_object__load(program->object);
    }
    bool ok = !cause || explain_bpf_refusal(cause, log, error);
    free(log);
    return ok;
}

static bool set_up(struct program *program, const struct record_settings *settings,
                   uint32_t ring_size, struct error *error)
{
    program->ring_fd = bpf_map__fd(map_named(program, "ring"));
    program->marks_fd = bpf_map__fd(map_named(program, "marks"));
    program->rules_fd = bpf_map__fd(map_named(program, "rules"));
    struct control *control = map_into_memory(program, "controls", sizeof *control);
    program->control = control;
    program->tallies =
        map_into_memory(program, "tallies", program->cpu_count * sizeof *program->tallies);
    if (!control || !program->tallies)
        return explain_bpf_refusal(errno, "", error);

    *control = (struct control){
        .code_address_mask = host_arch.code_address_mask,
        .may_throttle = !settings->never_throttles,
        .page_size = (uint32_t)sysconf(_SC_PAGESIZE),
        .ring_size = ring_size,
        .sets_per_cpu = sets_per_cpu(program->cpu_count),
    };
    list_watched_calls(control, settings);
    int learner =
        bpf_program__fd(part_named(program, "learn_surroundings"));
    LIBBPF_OPTS(bpf_test_run_opts, run);
    return bpf_prog_test_run_opts(learner, &run) == 0 || explain_bpf_refusal(errno, "", error);
}

struct program *program_create(const struct record_settings *settings, struct error *error)
{
    if (!bpf_may_be_allowed(error))
        return NULL;
    int cpu_count = libbpf_num_possible_cpus();
    if (cpu_count <= 0) {
        fail(error, "cannot read /sys/devices/system/cpu/possible: %s; mount sysfs on /sys",
             strerror(-cpu_count));
        return NULL;
    }
    struct program *program = must_malloc(sizeof *program);
    *program = (struct program){.cpu_count = (size_t)cpu_count, .next_space = UINT64_MAX};
    uint32_t ring_size = ring_size_for(settings);
    if (load(program, settings, ring_size, error) && set_up(program, settings, ring_size, error))
        return program;
    program_destroy(program);
    return NULL;
}

void program_destroy(struct program *program)
{
    program_detach(program);
    if (program->control)
        munmap((void *)program->control, sizeof *program->control);
    if (program->tallies)
        munmap((void *)program->tallies, program->cpu_count * sizeof *program->tallies);
    bpf_object__close(program->object);
    free(program->fault_events);
    free(program);
}

static bool is_for_tracepoint(const struct bpf_program *part)
{
    return bpf_program__type(part) == BPF_PROG_TYPE_TRACING;
}

static bool attach_by_name(struct program *program, const char *part, const char *tracepoint)
{
    struct bpf_link *link = bpf_program__attach_raw_tracepoint(part_named(program, part), tracepoint);
    if (link)
        program->links[program->link_count++] = link;
    return link;
}

/* Completions come first, so that no request is seen without them. */
static void attach_to_io_uring(struct program *program)
{
    if (!bpf_program__autoload(part_named(program, "complete_request")))
        return;
    program->control->traces_cqes = !attach_by_name(program, "read_fifth_argument", "io_uring_complete");
    if (!program->control->traces_cqes)
        bpf_link__destroy(program->links[--program->link_count]);
    bool is_attached = attach_by_name(program, "complete_request", "io_uring_complete") &&
                       attach_by_name(program, "overflow_ring", "io_uring_cqe_overflow") &&
                       attach_by_name(program, "cancel_link", "io_uring_fail_link") &&
                       attach_by_name(program, "punt_request", "io_uring_queue_async_work") &&
                       (attach_by_name(program, "submit_to_ring", "io_uring_submit_req") ||
                        attach_by_name(program, "submit_to_ring", "io_uring_submit_sqe"));
    /* A kernel that has no io_uring has none of these. */
    program->misses_io_uring = !is_attached && access("/proc/sys/kernel/io_uring_disabled", F_OK) == 0;
}

/* On each processor, since an event for each thread would slow down every fork. */
static void attach_to_faults(struct program *program)
{
    static const uint64_t events[] = {PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_COUNT_SW_PAGE_FAULTS};
    if (!bpf_program__autoload(part_named(program, "end_fault")))
        return;
    program->fault_events = must_calloc(program->cpu_count * COUNT_OF(events), sizeof(int));
    for (size_t i = 0; i < program->cpu_count * COUNT_OF(events) && !program->misses_faults; i++) {
        struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE, .size = sizeof attr,
                                       .config = events[i % COUNT_OF(events)], .sample_period = 1, .disabled = 1};
        int part = bpf_program__fd(part_named(program, attr.config == PERF_COUNT_SW_PAGE_FAULTS ? "begin_fault" : "end_fault"));
        int fd = (int)syscall(SYS_perf_event_open, &attr, -1, (int)(i / COUNT_OF(events)), -1, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0)
            program->fault_events[program->fault_event_count++] = fd;
        /* A processor that is offline gives ENODEV. */
        program->misses_faults = fd < 0 ? errno != ENODEV
                                        : ioctl(fd, PERF_EVENT_IOC_SET_BPF, part) || ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    }
}

bool program_attach(struct program *program, struct error *error)
{
    for (struct bpf_program *part = NULL;
         (part = bpf_object__next_program(program->object, part));) {
        if (!is_for_tracepoint(part))
            continue;
        program->links[program->link_count] = bpf_program__attach(part);
        if (!program->links[program->link_count])
            return fail(error, "cannot attach eBPF to %s: %s", bpf_program__section_name(part),
                        strerror(errno));
        program->link_count++;
    }
    attach_to_io_uring(program);
    attach_to_faults(program);
    return true;
}

void program_detach(struct program *program)
{
    while (program->link_count)
        bpf_link__destroy(program->links[--program->link_count]);
    while (program->fault_event_count)
        close(program->fault_events[--program->fault_event_count]);
}

int program_mark(struct program *program, int32_t pid, bool starts_at_exec)
{
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return errno;
    struct process_mark mark = {.space = starts_at_exec ? 0 : program->next_space--};
    int cause = -bpf_map_update_elem(program->marks_fd, &pidfd, &mark, BPF_NOEXIST);
    close(pidfd);
    return cause == ENOENT ? ESRCH : cause;
}

struct cpu_tally program_tally(const struct program *program)
{
    struct cpu_tally total = {0};
    for (size_t cpu = 0; cpu < program->cpu_count; cpu++) {
        total.calls += program->tallies[cpu].calls + program->tallies[cpu].other_events;
        total.lost_calls += program->tallies[cpu].lost_calls + program->tallies[cpu].lost_others;
        total.charged += program->tallies[cpu].charged;
        total.charged_at_exec += program->tallies[cpu].charged_at_exec;
        total.lost_side_band += program->tallies[cpu].lost_side_band;
    }
    return total;
}

uint64_t program_misses(const struct program *program)
{
    uint64_t misses = 0;
    for (struct bpf_program *part = NULL;
         (part = bpf_object__next_program(program->object, part));) {
        struct bpf_prog_info info = {0};
        if (bpf_obj_get_info_by_fd(bpf_program__fd(part), &info, &(uint32_t){sizeof info}) == 0)
            misses += info.recursion_misses;
    }
    return misses;
}
