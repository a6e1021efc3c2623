#include "record/ptrace/tracer_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/procfs.h"
#include "record/ptrace/pass_through.h"

static void note_descriptor(void *context, int32_t fd)
{
    struct buffer *numbers = context;
    buffer_add(numbers, KEY_OF(fd));
}

/* Whoever reads the recorder's streams waits for their end, and a folder in use stays mounted. */
static void let_go_of_everything(int kept_fd)
{
    struct buffer numbers = {0};
    procfs_list(getpid(), "fd", note_descriptor, &numbers);
    for (struct byte_cursor in = bytes_of(buffer_slice(&numbers)); in.rest.size;) {
        int fd = (int)bytes_u32(&in);
        if (fd != kept_fd)
            close(fd);
    }
    buffer_deinit(&numbers);
    (void)!chdir("/");
}

/* Tracees that remain need their tracer, so the parent then gets the status through the pipe. */
static void finish_tracer(int fd, struct target *target, int status)
{
    target_close_gate(target);
    /* Only its parent can wait for it. */
    target->is_child = false;
    target->has_ended = true;
    if (!has_tracees_left())
        return;
    let_go_of_everything(fd);
    target->signal_fd = target->stop_fd = -1;
    (void)!write(fd, &status, sizeof status);
    close(fd);
    pass_through_all();
}

static bool await_tracer(pid_t pid, int fd, struct target *target, int *status, struct error *error)
{
    struct pollfd waited[] = {{fd, POLLIN, 0}, {target->signal_fd, POLLIN, 0}};
    while (!waited[0].revents) {
        poll(waited, COUNT_OF(waited), -1);
        target_update(target);
        /* The tracer has no terminal, and with --wait it goes on after the command. */
        if (target->is_interrupted)
            kill(pid, SIGINT);
    }
    bool stays = read(fd, status, sizeof *status) == sizeof *status;
    close(fd);
    if (stays)
        return true;

    int ending = 0;
    waitpid(pid, &ending, 0);
    *status = WEXITSTATUS(ending);
    return WIFEXITED(ending) ||
           fail(error,
                "the tracer ended (%s), and the command, which cannot run without it, was killed",
                strsignal(WTERMSIG(ending)));
}

bool record_in_tracer_process(struct target *target, int (*record)(void *context), void *context,
                              int *status, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "pipe: %s", strerror(errno));
    pid_t pid = fork();
    bool ok = pid >= 0 || fail(error, "fork: %s", strerror(errno));
    close(ends[pid != 0]);
    if (pid == 0) {
        setsid();
        *status = record(context);
        finish_tracer(ends[1], target, *status);
        return true;
    }
    target_close_gate(target);
    if (!ok)
        close(ends[0]);
    return ok && await_tracer(pid, ends[0], target, status, error);
}
