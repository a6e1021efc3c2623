#include "record/ptrace/tracees.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "record/procfs.h"
#include "record/ptrace/calls.h"
#include "record/ptrace/unseen.h"

/* Valid until a thread is added. NULL if it is not followed. */
static struct tracee *find_tracee(const struct tracer *tracer, int32_t tid)
{
    struct tracee *tracee = table_get(&tracer->tracees, KEY_OF(tid));
    return tracee && tracee->ids.tid ? tracee : NULL;
}

static void add_tracee(struct tracer *tracer, struct thread_ids thread, uint32_t renamings)
{
    *(struct tracee *)table_at(&tracer->tracees, KEY_OF(thread.tid)) =
        (struct tracee){.ids = thread, .renamings = renamings};
}

static void send_change(struct tracer *tracer, enum side_band_kind kind, struct thread_ids thread,
                        struct thread_ids parent)
{
    sender_add_side_band(&tracer->capture->sender,
                         &(struct side_band){kind, thread, .parent = parent});
}

void adopt_thread(struct tracer *tracer, struct thread_ids thread, struct sleeper sleeper)
{
    if (find_tracee(tracer, thread.tid))
        return;
    add_tracee(tracer, thread, tracer->renamings);
    find_tracee(tracer, thread.tid)->sleeper = sleeper;
    procfs_name_thread(thread, &tracer->capture->machine);
}

struct fd_scan {
    struct tracer *tracer;
    struct thread_ids thread;
};

static void scan_descriptor(void *context, int32_t fd)
{
    const struct fd_scan *fd_scan = context;
    report_descriptor(fd_scan->tracer, fd_scan->thread, fd);
}

void scan_descriptors(struct tracer *tracer, struct thread_ids thread)
{
    report_descriptor(tracer, thread, AT_FDCWD);
    procfs_list(thread.tid, "fd", scan_descriptor, &(struct fd_scan){tracer, thread});
}

void scan_process(struct tracer *tracer, struct thread_ids thread)
{
    procfs_map_code(thread, 0, UINT64_MAX, &tracer->capture->machine);
    scan_descriptors(tracer, thread);
}

static void end_thread(struct tracer *tracer, struct tracee *tracee)
{
    settle_interruption(tracer, tracee);
    forget_call(tracer, tracee);
    send_change(tracer, SIDE_BAND_EXIT, tracee->ids, tracee->ids);
    machine_end_thread(&tracer->capture->machine, tracee->ids);
    if (tracee->ids.tid == tracee->ids.pid)
        runtimes_forget(&tracer->capture->runtimes, tracee->ids.pid);
    *tracee = (struct tracee){0};
}

static void take_clone(struct tracer *tracer, struct tracee *tracee, int32_t tid)
{
    struct thread_ids parent = tracee->ids;
    uint32_t renamings = tracee->renamings;
    /* Its result could only repeat this. */
    forget_call(tracer, tracee);
    struct thread_ids child = {process_of_thread(tid), tid};
    if (child.pid == UNKNOWN_ID || find_tracee(tracer, tid) ||
        procfs_status(tid, "TracerPid", 0, 10) <= 0)
        return;
    add_tracee(tracer, child, renamings);
    machine_fork(&tracer->capture->machine, child, parent, false);
    mapped_io_fork(&tracer->capture->mapped, parent.pid, child.pid);
    send_change(tracer, SIDE_BAND_FORK, child, parent);
}

/* Whether its file would have given it privileges that it does not have. */
static bool is_demoted(struct tracer *tracer, int32_t pid)
{
    enum {
        EFFECTIVE = 1
    };
    tracer->text.size = 0;
    buffer_printf(&tracer->text, "/proc/%" PRId32 "/exe", pid);
    const char *program = buffer_string(&tracer->text);
    struct stat file;
    if (stat(program, &file) != 0)
        return false;
    return (file.st_mode & S_ISUID && procfs_status(pid, "Uid", EFFECTIVE, 10) != file.st_uid) ||
           (file.st_mode & S_ISGID && procfs_status(pid, "Gid", EFFECTIVE, 10) != file.st_gid) ||
           (getxattr(program, "security.capability", NULL, 0) > 0 &&
            procfs_status(pid, "CapPrm", 0, 16) == 0);
}

/* Whichever thread has called it now has the id of the first, and is the only one. */
static void take_exec(struct tracer *tracer, const struct stop *stop)
{
    struct thread_ids thread = {stop->tid, stop->tid};
    int32_t former_tid = other_thread_of(stop);
    struct tracee *former = former_tid != stop->tid ? find_tracee(tracer, former_tid) : NULL;
    if (former)
        end_thread(tracer, former);
    struct tracee *first = find_tracee(tracer, stop->tid);
    if (first) {
        settle_interruption(tracer, first);
        forget_call(tracer, first);
    }

    add_tracee(tracer, thread, tracer->renamings);
    procfs_name_thread(thread, &tracer->capture->machine);
    machine_exec(&tracer->capture->machine, thread.pid);
    runtimes_forget(&tracer->capture->runtimes, thread.pid);
    mapped_io_exec(&tracer->capture->mapped, thread.pid);
    send_change(tracer, SIDE_BAND_EXEC, thread, thread);
    procfs_map_code(thread, 0, UINT64_MAX, &tracer->capture->machine);
    tracer->capture->health.demoted_programs += is_demoted(tracer, thread.pid);
}

/* Its parent was killed before it could report it, or is a 32-bit program. */
static void adopt_orphan(struct tracer *tracer, int32_t tid)
{
    struct thread_ids thread = {process_of_thread(tid), tid};
    if (thread.pid == UNKNOWN_ID)
        return;
    adopt_thread(tracer, thread, (struct sleeper){0});
    if (thread.pid == tid) {
        machine_exec(&tracer->capture->machine, tid);
        scan_process(tracer, thread);
    }
}

static void record_stop(struct tracer *tracer, struct tracee *tracee, const struct stop *stop)
{
    sleeper_take_stop(&tracee->sleeper, stop);
    if (stop->kind == STOP_SYSCALL) {
        take_syscall_stop(tracer, tracee, stop);
    } else if (stop->kind == STOP_CLONED) {
        take_clone(tracer, tracee, other_thread_of(stop));
    } else if (stop->kind == STOP_EXITING) {
        settle_last_call(tracer, tracee);
        mapped_io_check(&tracer->capture->mapped, tracee->ids.pid);
        check_rings(tracer, tracee->ids.pid);
        end_thread(tracer, tracee);
    } else if (stop->kind == STOP_ENDED) {
        end_thread(tracer, tracee);
    } else if (tracee->is_interrupted && is_own_interruption(stop)) {
        settle_interruption(tracer, tracee);
    }
}

bool take_stop(struct tracer *tracer, const struct stop *stop, bool may_wait)
{
    bool is_newborn =
        (stop->kind == STOP_PAUSE || stop->kind == STOP_JOB) && !find_tracee(tracer, stop->tid);
    if (is_newborn && may_wait && tracer->clones_in_flight)
        return false;
    if (is_newborn)
        adopt_orphan(tracer, stop->tid);

    if (stop->kind == STOP_ENDED)
        shared_cpu_forget(&tracer->shared_cpu, stop->tid);
    else if (stop->kind != STOP_SYSCALL)
        shared_cpu_end(&tracer->shared_cpu);

    struct tracee *tracee = find_tracee(tracer, stop->tid);
    if (stop->kind == STOP_EXECUTED)
        take_exec(tracer, stop);
    else if (tracee)
        record_stop(tracer, tracee, stop);

    tracee = find_tracee(tracer, stop->tid);
    bool awaits_exit = tracee && tracee->reason != WATCH_NOT && !tracee->is_interrupted;
    resume_thread(stop, awaits_exit || !tracer->job->command);
    return true;
}

void settle_tracees(struct tracer *tracer)
{
    for (uint32_t id = 0; id < tracer->tracees.count; id++)
        settle_interruption(tracer, table_value(&tracer->tracees, id));
}
