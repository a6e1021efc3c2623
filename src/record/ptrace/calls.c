#include "record/ptrace/calls.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "model/operation.h"
#include "record/procfs.h"
#include "record/ptrace/registers.h"
#include "record/ptrace/sockets.h"
#include "record/ptrace/unseen.h"
#include "record/ptrace/unwinding.h"
#include "util/clock.h"

enum {
    MMAP_FLAGS_ARG = 3
};

static struct sample sample_of(struct tracer *tracer, struct tracee *tracee,
                               enum syscall_phase phase)
{
    if (tracee->renamings != tracer->renamings && phase == SYSCALL_ENTRY) {
        procfs_name_thread(tracee->ids, &tracer->capture->machine);
        tracee->renamings = tracer->renamings;
    }
    string_id comm =
        machine_thread(&tracer->capture->machine, tracee->ids.pid, tracee->ids.tid).comm;
    return (struct sample){.cpu = UNKNOWN_ID,
                           .origin = {.pid = tracee->ids.pid, .tid = tracee->ids.tid, .comm = comm},
                           .syscall = tracee->call.syscall};
}

static void send_sample(struct tracer *tracer, const struct sample *sample,
                        enum syscall_phase phase)
{
    tracer->capture->health.counted_events++;
    sender_add_sample(&tracer->capture->sender, sample, phase);
}

static bool is_clone(const struct tracee *tracee)
{
    return tracee->reason == WATCH_CALL && (tracee->call.syscall->effect == EFFECT_FORK ||
                                            tracee->call.syscall->effect == EFFECT_CLONE);
}

void forget_call(struct tracer *tracer, struct tracee *tracee)
{
    tracer->clones_in_flight -= is_clone(tracee);
    tracer->scheduling_calls_in_flight -= tracee->reason == WATCH_SCHEDULING;
    tracee->reason = WATCH_NOT;
    tracee->is_interrupted = false;
}

/* As /proc/TID/status does, whenever it is read. An empty path is one that could not be read. */
static bool may_show_affinity(struct slice path)
{
    return !path.size || slice_is(path, "status") || slice_ends(path, "/status");
}

/* Returns whether the exit is needed. */
static bool report_entry(struct tracer *tracer, struct tracee *tracee)
{
    const struct invocation *call = &tracee->call;
    /* The model would guess the numbers of a pair. They are reported as descriptors instead. */
    if (call->syscall->effect == EFFECT_CREATE_PAIR)
        return true;

    struct sample sample = sample_of(tracer, tracee, SYSCALL_ENTRY);
    if (syscall_is_operation(call->syscall) && !unwind_tracee(tracer, tracee, &sample.origin.stack))
        return false;
    memcpy(sample.args, call->args, sizeof sample.args);
    sample.arg_count = SYSCALL_MAX_ARGS;
    sample.has_hidden = read_hidden_arg(&tracer->memory, call, &sample.hidden);
    if (call->syscall->effect == EFFECT_CLOSE)
        take_ring_close(tracer, tracee->ids, (int32_t)call->args[0]);
    sample.path_arg = read_path_arg(&tracer->memory, call, call->syscall->path_arg, &tracer->text);
    sample.old_path_arg =
        read_path_arg(&tracer->memory, call, call->syscall->old_path_arg, &tracer->other_text);
    tracee->opens_name_file =
        call->syscall->effect == EFFECT_OPEN && slice_ends(sample.path_arg, "comm");
    if (call->syscall->effect == EFFECT_OPEN && may_show_affinity(sample.path_arg))
        shared_cpu_forbid(&tracer->shared_cpu);
    sample.origin.time = monotonic_time();
    send_sample(tracer, &sample, SYSCALL_ENTRY);

    /* The model acts on these at their entries. */
    enum syscall_effect effect = call->syscall->effect;
    return effect != EFFECT_CLOSE && effect != EFFECT_CLOSE_RANGE && effect != EFFECT_IOCTL &&
           !(effect == EFFECT_FCNTL &&
             ((uint32_t)call->args[1] == F_SETFD || (uint32_t)call->args[1] == F_SETFL));
}

static void send_descriptor(struct tracer *tracer, struct thread_ids thread, int32_t fd,
                            uint32_t flags, struct slice name)
{
    enum inherited_state state = flags & O_CLOEXEC ? INHERITED_UNTIL_EXEC : INHERITED_FOR_GOOD;
    sender_set_path(&tracer->capture->sender,
                    sender_add_descriptor(&tracer->capture->sender, thread, fd, state, flags),
                    name);
}

void report_descriptor(struct tracer *tracer, struct thread_ids thread, int32_t fd)
{
    procfs_name_descriptor(thread, fd, &tracer->text);
    send_descriptor(tracer, thread, fd,
                    fd == AT_FDCWD ? 0 : procfs_descriptor_flags(thread.tid, fd),
                    buffer_slice(&tracer->text));
    struct slice name = buffer_slice(&tracer->text);
    if (slice_is(name, "[io_uring]"))
        watch_ring(tracer, thread, fd, false);
    else if (slice_is(name, "[socket]") || slice_starts(name, "[std"))
        report_found_peer(tracer, thread, fd);
}

struct returning {
    struct tracer *tracer;
    const struct tracee *tracee;
};

static void report_returned(void *context, int32_t fd)
{
    const struct returning *returning = context;
    const struct invocation *call = &returning->tracee->call;
    const struct syscall *syscall = call->syscall;
    if (!syscall->file_kind) {
        report_descriptor(returning->tracer, returning->tracee->ids, fd);
        return;
    }
    uint64_t flags = syscall->flags_arg >= 0 ? call->args[syscall->flags_arg] : 0;
    send_descriptor(returning->tracer, returning->tracee->ids, fd,
                    flags & syscall->close_on_exec_flag ? O_CLOEXEC : 0,
                    slice_of(syscall->file_kind));
    if (syscall->is_for_sockets)
        report_peer_of_call(returning->tracer, returning->tracee, fd);
}

static void watch_name_file(struct tracer *tracer, struct tracee *tracee, int64_t result)
{
    if (tracee->call.syscall->effect == EFFECT_OPEN) {
        tracee->has_name_file = tracee->opens_name_file;
        tracee->name_fd = (int32_t)result;
    } else if (tracee->has_name_file && tracee->call.syscall->family == FAMILY_WRITE) {
        /* A shell writes through a copy of the descriptor. */
        tracer->renamings++;
        tracee->has_name_file = (int32_t)tracee->call.args[0] == tracee->name_fd;
    }
}

static void report_exit(struct tracer *tracer, struct tracee *tracee, int64_t result, uint64_t time)
{
    const struct invocation *call = &tracee->call;
    struct sample sample = sample_of(tracer, tracee, SYSCALL_EXIT);
    sample.origin.time = time;
    sample.args[sample.arg_count++] = (uint64_t)result;
    if (syscall_returns_messages(call->syscall))
        sample.has_hidden = read_message_bytes(&tracer->memory, call,
                                               result > 0 ? (uint64_t)result : 0, &sample.hidden);
    if (call->syscall->is_for_sockets && syscall_is_operation(call->syscall))
        sample.peer = peer_of_message(tracer, call, result);
    if (call->syscall->effect != EFFECT_CREATE_PAIR)
        send_sample(tracer, &sample, SYSCALL_EXIT);
    if (result < 0)
        return;
    visit_returned_descriptors(&tracer->memory, call, (uint64_t)result, report_returned,
                               &(struct returning){tracer, tracee});
    if (call->syscall->is_for_sockets && call->syscall->effect == EFFECT_CREATE)
        report_peer_of_call(tracer, tracee, (int32_t)result);
    watch_name_file(tracer, tracee, result);
}

static bool is_jit_code(const struct address_space *space, uint64_t start, uint64_t end)
{
    const struct mapping *mapping = address_space_find(space, start);
    return mapping && mapping->binary->kind == BINARY_JIT && mapping->end >= end;
}

/* Compilers that run inside a program do this all the time, so they are spared /proc. */
static void map_code(struct tracer *tracer, const struct tracee *tracee, uint64_t result)
{
    const uint64_t *args = tracee->call.args;
    struct thread_ids thread = tracee->ids;
    bool is_new = tracee->reason == WATCH_MAPPING;
    uint64_t start = is_new ? result : args[0];
    uint64_t end = start + (args[1] + MEMORY_PAGE_SIZE - 1) / MEMORY_PAGE_SIZE * MEMORY_PAGE_SIZE;
    if (is_new && args[MMAP_FLAGS_ARG] & MAP_ANONYMOUS)
        machine_map_code(&tracer->capture->machine, thread, (struct mapping){start, end, 0, NULL},
                         SLICE("//anon"), &(struct file_identity){0});
    else if (is_new ||
             !is_jit_code(machine_thread(&tracer->capture->machine, thread.pid, thread.tid).space,
                          start, end))
        procfs_map_code(thread, start, end, &tracer->capture->machine);
}

static void take_success(struct tracer *tracer, const struct tracee *tracee, int64_t result)
{
    if (tracee->reason == WATCH_MAPPING || tracee->reason == WATCH_PROTECTION)
        map_code(tracer, tracee, (uint64_t)result);
    else if (tracee->reason == WATCH_RING_SETUP)
        watch_ring(tracer, tracee->ids, (int32_t)result, true);
    else if (tracee->reason == WATCH_AIO)
        tracer->capture->health.unseen.has_aio |= result > 0;
}

static void end_call(struct tracer *tracer, struct tracee *tracee, int64_t result, uint64_t time)
{
    if (tracee->reason == WATCH_CALL)
        report_exit(tracer, tracee, result, time);
    else if (tracee->reason == WATCH_NAME)
        tracee->renamings = tracer->renamings - 1;
    else if (tracee->reason == WATCH_TRACING)
        tracer->capture->health.refused_tracers += result == -EPERM;
    else if (tracee->reason == WATCH_CONNECTION &&
             (!result || result == -EINPROGRESS || is_interruption(result)))
        report_peer_of_call(tracer, tracee, (int32_t)tracee->call.args[0]);
    else if (result >= 0)
        take_success(tracer, tracee, result);
    forget_call(tracer, tracee);
}

void settle_interruption(struct tracer *tracer, struct tracee *tracee)
{
    if (tracee->is_interrupted)
        end_call(tracer, tracee, tracee->interrupted_result, tracee->interrupted_time);
}

void settle_last_call(struct tracer *tracer, struct tracee *tracee)
{
    settle_interruption(tracer, tracee);
    memory_begin(&tracer->memory, tracee->ids.tid);
    int64_t result;
    if (tracee->reason == WATCH_CALL &&
        get_last_result(tracee->ids.tid, tracee->call.args[0], &result))
        end_call(tracer, tracee, result, monotonic_time());
}

static void take_exit(struct tracer *tracer, struct tracee *tracee, int64_t result)
{
    tracee->is_interrupted = tracee->reason == WATCH_CALL && is_interruption(result);
    tracee->interrupted_result = result;
    tracee->interrupted_time = monotonic_time();
    if (!tracee->is_interrupted)
        end_call(tracer, tracee, result, tracee->interrupted_time);
}

static void take_entry(struct tracer *tracer, struct tracee *tracee, const struct stop *stop)
{
    /* A stop by the filter has these in the same place. */
    const uint64_t *args = stop->call.entry.args;
    struct watch watch = watch_for(stop->call.arch, stop->call.entry.nr, args);
    if (tracee->is_interrupted && watch.syscall == tracee->call.syscall &&
        memcmp(args, tracee->call.args, sizeof tracee->call.args) == 0) {
        tracee->is_interrupted = false;
        return;
    }
    settle_interruption(tracer, tracee);
    forget_call(tracer, tracee);
    tracee->call.syscall = watch.syscall;
    memcpy(tracee->call.args, args, sizeof tracee->call.args);
    /* The kernel makes a ring's threads at any time, from the program's, and no stop tells of it.
     */
    if (watch.reason == WATCH_RING_SETUP || watch.reason == WATCH_RING_ENTRY)
        shared_cpu_forbid(&tracer->shared_cpu);
    if (watch.reason == WATCH_RING_ENTRY)
        take_ring_entry(tracer, tracee);
    else if (watch.reason == WATCH_DATA_MAPPING)
        take_data_mapping(tracer, tracee);
    else if (watch.reason == WATCH_CREDENTIALS)
        shared_cpu_end(&tracer->shared_cpu);
    else if (watch.reason != WATCH_CALL ||
             (needs_syscall(&tracer->job->settings, watch.syscall) && report_entry(tracer, tracee)))
        tracee->reason = watch.reason;
    tracer->clones_in_flight += is_clone(tracee);
    tracer->scheduling_calls_in_flight += tracee->reason == WATCH_SCHEDULING;
}

void take_syscall_stop(struct tracer *tracer, struct tracee *tracee, const struct stop *stop)
{
    memory_begin(&tracer->memory, stop->tid);
    if (stop->call.op == PTRACE_SYSCALL_INFO_EXIT)
        take_exit(tracer, tracee, stop->call.exit.rval);
    else
        take_entry(tracer, tracee, stop);
    /* A new thread inherits its affinity. */
    if (is_clone(tracee) || tracer->scheduling_calls_in_flight)
        shared_cpu_end(&tracer->shared_cpu);
    else
        shared_cpu_take_stop(&tracer->shared_cpu, stop->tid);
}
