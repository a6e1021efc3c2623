#include "record/target.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/memory.h"

static const int taken_signals[] = {SIGINT,  SIGTERM, SIGHUP,   SIGQUIT, SIGUSR1,
                                    SIGUSR2, SIGALRM, SIGWINCH, SIGCHLD};

/* What a child must get back. */
struct signal_state {
    sigset_t mask;
    struct sigaction on_child;
};

static bool take_signals(struct target *target, struct signal_state *before, struct error *error)
{
    sigset_t taken;
    sigemptyset(&taken);
    for (size_t i = 0; i < COUNT_OF(taken_signals); i++)
        sigaddset(&taken, taken_signals[i]);
    target->signal_fd = signalfd(-1, &taken, SFD_CLOEXEC | SFD_NONBLOCK);
    target->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);

    /* Blocked, these two only make a write fail. */
    sigaddset(&taken, SIGPIPE);
    sigaddset(&taken, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &taken, &before->mask);
    /* If it were ignored, the kernel would throw the child's status away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->on_child);
    return target->signal_fd >= 0 || fail(error, "signalfd: %s", strerror(errno));
}

/*
 * For a program with capabilities, glibc takes LD_LIBRARY_PATH and the like out of `environ`. They
 * are still where the kernel put them: between the last argument and the program's own path.
 */
static char **original_environment(char *const *command)
{
    if (!getauxval(AT_SECURE))
        return environ;
    while (command[1])
        command++;
    char **variables = NULL;
    size_t count = 0;
    size_t capacity = 0;
    for (char *at = *command + strlen(*command) + 1;; at += strlen(at) + 1) {
        RESERVE(variables, capacity, count + 1);
        variables[count] = (uintptr_t)at < getauxval(AT_EXECFN) ? at : NULL;
        if (!variables[count++])
            return variables;
    }
}

struct start_failure {
    int cause;
    bool is_of_confinement;
};

/* Yama lets only ancestors trace, and nobody may trace a child of a program with capabilities. */
static void admit_tracer(void)
{
    prctl(PR_SET_PTRACER, getppid());
    if (getuid() == geteuid() && getgid() == getegid())
        prctl(PR_SET_DUMPABLE, 1);
}

static _Noreturn void become_command(int gate, char *const *command, struct confinement confinement,
                                     const struct signal_state *before)
{
    if (confinement.apply)
        admit_tracer();
    char go;
    if (send(gate, "", 1, MSG_NOSIGNAL) != 1 || read(gate, &go, sizeof go) != sizeof go)
        _exit(1);

    struct start_failure failure;
    memset(&failure, 0, sizeof failure);
    failure.cause = confinement.apply ? confinement.apply(confinement.settings) : 0;
    failure.is_of_confinement = failure.cause;
    if (!failure.cause) {
        sigaction(SIGCHLD, &before->on_child, NULL);
        sigprocmask(SIG_SETMASK, &before->mask, NULL);
        execvpe(command[0], command, original_environment(command));
        failure.cause = errno;
    }
    send(gate, &failure, sizeof failure, MSG_NOSIGNAL);
    _exit(1);
}

bool target_fork(struct target *target, char *const *command, struct confinement confinement,
                 struct error *error)
{
    *target = (struct target){.parent_pid = getpid(), .gate_fd = -1};
    struct signal_state before;
    if (!take_signals(target, &before, error))
        return false;
    int gate[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, gate) != 0)
        return fail(error, "socketpair: %s", strerror(errno));

    target->pid = fork();
    if (target->pid == 0) {
        close(gate[0]);
        become_command(gate[1], command, confinement, &before);
    }
    target->is_child = target->pid > 0 || fail(error, "fork: %s", strerror(errno));
    target->gate_fd = gate[0];
    close(gate[1]);
    recv(target->gate_fd, &(char){0}, 1, 0);

    /* If the command closes a pipe early, the other end must see that. */
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (nothing >= 0) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        close(nothing);
    }
    return target->is_child;
}

bool target_attach(struct target *target, const int32_t *pids, size_t count, struct error *error)
{
    *target = (struct target){.gate_fd = -1};
    struct signal_state before;
    if (!take_signals(target, &before, error))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!attachment_add_named(&target->attached, pids[i], error))
            return false;
    target->pid = target->attached.all[0].pid;
    return true;
}

void target_release(struct target *target)
{
    send(target->gate_fd, "", 1, MSG_NOSIGNAL);
}

bool target_has_started(struct target *target, char *const *command, struct error *error)
{
    struct start_failure failure;
    bool has_failed =
        recv(target->gate_fd, &failure, sizeof failure, MSG_WAITALL) == sizeof failure;
    target_close_gate(target);
    if (!has_failed)
        return true;
    if (failure.is_of_confinement)
        return fail(error,
                    "cannot install the seccomp filter for ptrace: %s; use a kernel built with "
                    "seccomp filters, and a container profile that allows the seccomp syscall",
                    strerror(failure.cause));
    target->exec_error = failure.cause;
    return fail(error, "cannot run %s: %s", command[0], strerror(failure.cause));
}

void target_close_gate(struct target *target)
{
    if (target->gate_fd >= 0)
        close(target->gate_fd);
    target->gate_fd = -1;
}

/* A terminal signals the whole foreground group, but tells only a session's leader of a hang-up. */
static bool missed_the_child(const struct target *target, const struct signalfd_siginfo *signal)
{
    if (signal->ssi_code == SI_KERNEL)
        return signal->ssi_signo == SIGALRM || getpgid(target->pid) != getpgrp() ||
               (signal->ssi_signo == SIGHUP && getsid(0) == getpid());
    return signal->ssi_pid != (uint32_t)target->pid;
}

static bool ends_recording(int number)
{
    struct sigaction action;
    bool is_under_nohup =
        number == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
    return number != SIGCHLD && number != SIGWINCH && !is_under_nohup;
}

static bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

bool target_was_told_to_stop(const struct target *target)
{
    return poll(&(struct pollfd){target->stop_fd, POLLIN, 0}, 1, 0) > 0;
}

void target_update(struct target *target)
{
    for (struct signalfd_siginfo signal;
         read(target->signal_fd, &signal, sizeof signal) == sizeof signal;) {
        int number = (int)signal.ssi_signo;
        if (!target->has_ended && ends_recording(number) &&
            (!target->is_child || asks_to_stop(number)))
            eventfd_write(target->stop_fd, 1);
        if (!target->is_child || target->has_ended)
            target->is_interrupted |= ends_recording(number);
        else if (number != SIGCHLD && missed_the_child(target, &signal))
            kill(target->pid, number);
    }

    if (!target->has_ended)
        target->has_ended = target->is_child
                                ? waitpid(target->pid, &target->wait_status, WNOHANG) != 0
                                : attachment_update(&target->attached);
}

void target_await(struct target *target)
{
    for (target_update(target); target->is_child && !target->has_ended; target_update(target))
        poll(&(struct pollfd){target->signal_fd, POLLIN, 0}, 1, -1);
}

void target_deinit(struct target *target)
{
    target_close_gate(target);
    target_await(target);
    attachment_deinit(&target->attached);
    if (target->signal_fd >= 0)
        close(target->signal_fd);
    if (target->stop_fd >= 0)
        close(target->stop_fd);
}
