#include "record/ptrace/start.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/privileges.h"
#include "record/procfs.h"
#include "record/ptrace/tracees.h"
#include "util/ptrace_request.h"

#define YAMA_SCOPE "/proc/sys/kernel/yama/ptrace_scope"

/* 1 allows only one's own descendants, 2 only CAP_SYS_PTRACE, and 3 nobody. */
enum {
    YAMA_FORBIDS_ALL = 3
};

static bool explain_refusal(int32_t tid, int cause, bool is_child, struct error *error)
{
    int64_t rival = procfs_status(tid, "TracerPid", 0, 10);
    if (rival > 0)
        return fail(error,
                    "cannot use ptrace: process %" PRId64
                    " traces it already, and there can be only one tracer; run it outside the "
                    "debugger or recorder",
                    rival);
    int scope = kernel_setting(YAMA_SCOPE, 0);
    if (scope >= YAMA_FORBIDS_ALL)
        return fail(error,
                    "ptrace is switched off (kernel.yama.ptrace_scope is %d); that holds for root "
                    "too, and until a restart, so record with eBPF: sudo syscollapse record ...",
                    scope);
    int allowing = is_child ? 1 : 0;
    if (scope > allowing && !has_capability(CAP_SYS_PTRACE))
        return fail(error,
                    "no permission to use ptrace (%s); run it as root, or allow it: sudo sysctl "
                    "kernel.yama.ptrace_scope=%d",
                    strerror(cause), allowing);
    return fail(error,
                "no permission to use ptrace (%s); %sin a container, use a seccomp profile that "
                "allows it, or --cap-add SYS_PTRACE",
                strerror(cause), is_child ? "" : "run it as the process's user or as root; ");
}

static bool check_kernel(int32_t stopped_tid, struct error *error)
{
    return ptrace_request(PTRACE_GET_SYSCALL_INFO, stopped_tid, 0, 0) >= 0 || errno == ESRCH ||
           fail(error,
                "recording with ptrace needs Linux 5.3 or later (PTRACE_GET_SYSCALL_INFO: %s)",
                strerror(errno));
}

/* A child is tried while it still waits at its gate, so that a refusal leaves nothing running. */
static bool seize_child(int32_t pid, struct stop *stop, struct error *error)
{
    if (!procfs_is_ours())
        return fail(error, "recording with ptrace needs the /proc of this pid namespace; mount it: "
                           "mount -t proc proc /proc");
    int cause = seize_thread(pid, true);
    if (cause)
        return explain_refusal(pid, cause, true, error);
    if (!next_stop(stop))
        return fail(error, "waitpid: %s", strerror(errno));
    bool ok = check_kernel(pid, error);
    resume_thread(stop, false);
    return ok;
}

bool launch_traced(struct tracer *tracer, struct error *error)
{
    struct target *target = tracer->job->target;
    struct stop stop = {0};
    if (!seize_child(target->pid, &stop, error))
        return false;
    target_release(target);
    while (stop.kind != STOP_ENDED && next_stop(&stop) && stop.kind != STOP_EXECUTED)
        resume_thread(&stop, false);
    target->has_ended = stop.kind != STOP_EXECUTED;
    target->wait_status = stop.wait_status;
    /* The gate closes at the exec. */
    if (!target_has_started(target, tracer->job->command, error))
        return false;
    if (!target->has_ended) {
        struct thread_ids thread = {target->pid, target->pid};
        take_stop(tracer, &stop, false);
        /* It can change nothing of this without another stop. */
        scan_descriptors(tracer, thread);
    }
    return true;
}

struct seizure {
    struct tracer *tracer;
    int32_t pid;
    size_t seized;
    int32_t refusing_tid;
    int cause;
};

static void attach_thread(void *context, int32_t tid)
{
    struct seizure *seizure = context;
    int64_t own_tracer = procfs_status(tid, "TracerPid", 0, 10);
    bool has_ended = procfs_status(tid, "VmSize", 0, 10) < 0;
    if (seizure->cause || has_ended || own_tracer == gettid())
        return;
    struct sleeper sleeper = sleeper_of(tid);
    int cause = seize_thread(tid, false);
    if (!cause) {
        seizure->seized++;
        adopt_thread(seizure->tracer, (struct thread_ids){seizure->pid, tid}, sleeper);
    } else if (procfs_status(tid, "VmSize", 0, 10) >= 0 &&
               procfs_status(tid, "TracerPid", 0, 10) != gettid()) {
        seizure->cause = cause;
        seizure->refusing_tid = tid;
    }
}

static bool seize_process(void *context, struct attached_process *process, bool is_named,
                          struct error *error)
{
    struct tracer *tracer = context;
    struct seizure seizure = {tracer, .pid = process->pid};
    /* This ends, since a seized thread stands still. */
    for (size_t before = SIZE_MAX; before != seizure.seized;) {
        before = seizure.seized;
        procfs_list(process->pid, "task", attach_thread, &seizure);
    }

    struct thread_ids thread = procfs_live_thread(process->pid);
    process->is_refused = seizure.cause;
    struct error cause;
    if (seizure.cause) {
        explain_refusal(seizure.refusing_tid, seizure.cause, false, &cause);
    } else if (thread.tid == UNKNOWN_ID) {
        fail(&cause, "it has ended, or is a kernel thread");
    } else if (check_kernel(thread.tid, &cause)) {
        /* One that was born traced is left to its parent's report. */
        if (seizure.seized)
            scan_process(tracer, thread);
        return true;
    }
    return !is_named ||
           fail(error, "cannot attach to %" PRId32 ": %s", process->pid, cause.message);
}

static uint64_t count_unfollowed(const struct attachment *attached)
{
    size_t count;
    int32_t *pids = attachment_list_descendants(attached, &count);
    uint64_t unfollowed = attachment_count_refused(attached);
    for (size_t i = 0; i < count; i++)
        unfollowed += procfs_status(pids[i], "TracerPid", 0, 10) != gettid();
    free(pids);
    return unfollowed;
}

bool attach_traced(struct tracer *tracer, struct error *error)
{
    struct attachment *attached = &tracer->job->target->attached;
    if (!attachment_take_each(attached, tracer->job->settings.takes_children, seize_process, tracer,
                              error))
        return false;
    tracer->capture->health.unfollowed_processes = count_unfollowed(attached);
    return true;
}
