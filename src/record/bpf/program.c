#include "record/bpf/program.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "record/bpf/refusal.h"
#include "record/bpf/watched.h"
#include "stack/unwind/arch.h"
#include "util/memory.h"

enum {
    DEFAULT_RING_SIZE = 32 << 20,
    MOST_SETS_PER_CPU = 64,
    MOST_SETS = 1024, /* Of 42 KB each. */
};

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
                       object_map_fd(&program->object, name), 0);
    return start == MAP_FAILED ? NULL : start;
}

static bool can_run_beside_program(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) > 1;
}

static bool set_up(struct program *program, const struct record_settings *settings,
                   uint32_t ring_size, struct error *error)
{
    program->ring_fd = object_map_fd(&program->object, "ring");
    program->marks_fd = object_map_fd(&program->object, "marks");
    program->rules_fd = object_map_fd(&program->object, "rules");
    program->plans_fd = object_map_fd(&program->object, "plans");
    program->learned_fd = object_map_fd(&program->object, "learned");
    struct control *control = map_into_memory(program, "controls", sizeof *control);
    program->control = control;
    program->tallies =
        map_into_memory(program, "tallies", program->cpu_count * sizeof *program->tallies);
    if (!control || !program->tallies)
        return explain_bpf_refusal(errno, "", error);

    *control = (struct control){
        .code_address_mask = host_arch.code_address_mask,
        .may_throttle = !settings->never_throttles,
        /* With one processor, the reader cannot run while the program waits for it. */
        .fresh_since = can_run_beside_program() ? time(NULL) - 1 : INT64_MAX,
        .page_size = (uint32_t)sysconf(_SC_PAGESIZE),
        .ring_size = ring_size,
        .sets_per_cpu = sets_per_cpu(program->cpu_count),
    };
    list_watched_calls(control, settings);
    int learner = bpf_program__fd(object_part(&program->object, "learn_surroundings"));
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
    uint32_t cpus = (uint32_t)cpu_count;
    const struct map_size sizes[] = {{"ring", ring_size},
                                     {"tallies", cpus},
                                     {"walks", cpus * LANE_COUNT},
                                     {"python_walks", cpus * LANE_COUNT},
                                     {"stack_sets", cpus * (sets_per_cpu(cpus) + FAULT_SETS)},
                                     {NULL, 0}};
    if (object_load(&program->object, sizes, settings, error) &&
        set_up(program, settings, ring_size, error))
        return program;
    program_destroy(program);
    return NULL;
}

void program_destroy(struct program *program)
{
    hooks_detach(&program->hooks);
    if (program->control)
        munmap((void *)program->control, sizeof *program->control);
    if (program->tallies)
        munmap((void *)program->tallies, program->cpu_count * sizeof *program->tallies);
    object_unload(&program->object);
    free(program);
}

int program_mark(struct program *program, int32_t pid, bool starts_at_exec)
{
    int pidfd = (int)syscall(SYS_pidfd_open, pid, 0);
    if (pidfd < 0)
        return errno;
    struct process_mark mark = {.space = starts_at_exec ? 0 : program->next_space--};
    mark.image = mark.space;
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
    for (size_t i = 0; i < program->object.part_count; i++) {
        struct bpf_prog_info info = {0};
        if (bpf_obj_get_info_by_fd(bpf_program__fd(program->object.parts[i]), &info,
                                   &(uint32_t){sizeof info}) == 0)
            misses += info.recursion_misses;
    }
    return misses;
}
