#include "record/ptrace/tracer_process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "record/procfs.h"
#include "record/ptrace/pass_through.h"

bool tracer_process_fork(struct tracer_process *tracer, struct target *target, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fail(error, "pipe: %s", strerror(errno));
    tracer->pid = fork();
    bool ok = tracer->pid >= 0 || fail(error, "fork: %s", strerror(errno));
    tracer->is_this = tracer->pid == 0;
    tracer->fd = ends[tracer->is_this];
    close(ends[!tracer->is_this]);
    if (tracer->is_this)
        setsid();
    else
        target_close_gate(target);
    if (!ok)
        close(tracer->fd);
    return ok;
}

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

void tracer_process_finish(struct tracer_process *tracer, struct target *target, int status)
{
    target_close_gate(target);
    /* Only its parent can wait for it. */
    target->is_child = false;
    if (!has_tracees_left())
        return;
    let_go_of_everything(tracer->fd);
    target->signal_fd = -1;
    (void)!write(tracer->fd, &status, sizeof status);
    close(tracer->fd);
    pass_through_all();
}

bool tracer_process_await(struct tracer_process *tracer, struct target *target, int *status,
                          struct error *error)
{
    struct pollfd waited[] = {{tracer->fd, POLLIN, 0}, {target->signal_fd, POLLIN, 0}};
    while (!waited[0].revents) {
        poll(waited, COUNT_OF(waited), -1);
        target_update(target);
    }
    bool stays = read(tracer->fd, status, sizeof *status) == sizeof *status;
    close(tracer->fd);
    if (stays)
        return true;

    int ending = 0;
    waitpid(tracer->pid, &ending, 0);
    *status = WEXITSTATUS(ending);
    return WIFEXITED(ending) ||
           fail(error,
                "the tracer ended (%s), and the command, which cannot run without it, was killed",
                strsignal(WTERMSIG(ending)));
}
