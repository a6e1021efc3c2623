#include "record/ptrace/stop.h"

#include <sched.h>
#include <signal.h>
#include <sys/wait.h>

#include "process/call.h"
#include "record/procfs.h"
#include "record/ptrace/registers.h"
#include "record/ptrace/waiters.h"
#include "record/ptrace/watch_list.h"
#include "util/ptrace_request.h"

enum {
    SYSCALL_TRAP = SIGTRAP | 0x80,
    RESTART_UNLESS_HANDLED = 514, /* The kernel's ERESTARTNOHAND. */
};

int seize_thread(int32_t tid, bool is_filtered)
{
    uint64_t options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                       PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT |
                       (is_filtered ? PTRACE_O_TRACESECCOMP | PTRACE_O_EXITKILL : 0);
    if (ptrace_request(PTRACE_SEIZE, tid, 0, options) != 0)
        return errno;
    ptrace_request(PTRACE_INTERRUPT, tid, 0, 0);
    return 0;
}

static enum stop_kind kind_of(int status)
{
    if (!WIFSTOPPED(status))
        return STOP_ENDED;
    switch (status >> 16) {
    case 0:
        return WSTOPSIG(status) == SYSCALL_TRAP ? STOP_SYSCALL : STOP_SIGNAL;
    case PTRACE_EVENT_SECCOMP:
        return STOP_SYSCALL;
    case PTRACE_EVENT_EXEC:
        return STOP_EXECUTED;
    case PTRACE_EVENT_EXIT:
        return STOP_EXITING;
    case PTRACE_EVENT_STOP:
        return WSTOPSIG(status) == SIGTRAP ? STOP_PAUSE : STOP_JOB;
    default:
        return STOP_CLONED;
    }
}

bool examine_stop(struct stop *stop)
{
    if (stop->kind != STOP_SYSCALL)
        return true;
    stop->call = (struct __ptrace_syscall_info){0};
    long size = ptrace_request(PTRACE_GET_SYSCALL_INFO, stop->tid, sizeof stop->call,
                               (uintptr_t)&stop->call);
    /* One that is killed meanwhile goes on to its last stop, and may be there already. */
    if (size >= 0 && stop->call.op == PTRACE_SYSCALL_INFO_NONE)
        stop->kind = STOP_EXITING;
    return size >= 0 || errno != ESRCH;
}

int collect_stop(struct stop *stop, bool may_wait)
{
    stop->tid = waitpid(-1, &stop->wait_status, __WALL | (may_wait ? 0 : WNOHANG));
    if (stop->tid <= 0)
        return stop->tid ? errno : EAGAIN;
    stop->kind = kind_of(stop->wait_status);
    return 0;
}

bool next_stop(struct stop *stop)
{
    for (int cause; (cause = collect_stop(stop, true)) == 0 || cause == EINTR;)
        if (!cause && examine_stop(stop))
            return true;
    return false;
}

int32_t other_thread_of(const struct stop *stop)
{
    unsigned long tid = 0;
    ptrace_request(PTRACE_GETEVENTMSG, stop->tid, 0, (uintptr_t)&tid);
    return (int32_t)tid;
}

static bool is_in_mask(int32_t tid, const char *label, int number)
{
    int64_t mask = procfs_status(tid, label, 0, 16);
    return mask > 0 && mask >> (number - 1) & 1;
}

bool is_own_interruption(const struct stop *stop)
{
    if (stop->kind != STOP_SIGNAL)
        return stop->kind != STOP_PAUSE;
    int number = WSTOPSIG(stop->wait_status);
    if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH)
        return is_in_mask(stop->tid, "SigCgt", number);
    return !is_in_mask(stop->tid, "SigIgn", number);
}

/* The signal may go to another thread, and then the exit is this one's only stop. */
static void undo_needless_interruption(const struct stop *stop)
{
    bool is_failed_exit = stop->kind == STOP_SYSCALL && stop->call.op == PTRACE_SYSCALL_INFO_EXIT &&
                          stop->call.exit.rval == -EINTR;
    struct syscall_return leaving;
    if ((is_failed_exit || stop->kind == STOP_SIGNAL || stop->kind == STOP_PAUSE) &&
        get_syscall_return(stop->tid, &leaving) && leaving.result == -EINTR &&
        may_restart(leaving.number, leaving.args, stop->kind != STOP_PAUSE) &&
        (is_failed_exit || !is_own_interruption(stop)))
        set_syscall_result(stop->tid, -RESTART_UNLESS_HANDLED);
}

/* A child that inherited the filter and no tracer could do no I/O. */
static void keep_child_traced(const struct stop *stop)
{
    const uint64_t *args = stop->call.seccomp.args;
    struct watch watch = watch_for(stop->call.arch, stop->call.seccomp.nr, args);
    if (watch.reason != WATCH_CALL || watch.syscall->effect != EFFECT_CLONE)
        return;
    bool is_in_memory = watch.syscall->flags_arg == HIDDEN_ARG;
    uint64_t flags = is_in_memory ? 0 : args[0];
    if (is_in_memory)
        ptrace_request(PTRACE_PEEKDATA, stop->tid, args[0], (uintptr_t)&flags);
    if (flags & CLONE_UNTRACED && is_in_memory)
        ptrace_request(PTRACE_POKEDATA, stop->tid, args[0], flags ^ CLONE_UNTRACED);
    else if (flags & CLONE_UNTRACED)
        set_first_argument(stop->tid, flags ^ CLONE_UNTRACED);
}

void resume_thread(const struct stop *stop, bool to_syscall)
{
    if (stop->kind == STOP_ENDED)
        return;
    undo_needless_interruption(stop);
    if (stop->kind == STOP_SYSCALL && stop->call.op == PTRACE_SYSCALL_INFO_SECCOMP) {
        keep_child_traced(stop);
        to_syscall |= LOSES_SYSCALL_AFTER_EXIT &&
                      may_restart((int64_t)stop->call.seccomp.nr, stop->call.seccomp.args, true);
    }
    long request = stop->kind == STOP_JOB ? PTRACE_LISTEN
                   : to_syscall           ? PTRACE_SYSCALL
                                          : PTRACE_CONT;
    int number = stop->kind == STOP_SIGNAL ? WSTOPSIG(stop->wait_status) : 0;
    ptrace_request(request, stop->tid, 0, (uint64_t)number);
}
