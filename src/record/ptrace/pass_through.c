#include "record/ptrace/pass_through.h"

#include <sys/wait.h>

#include "record/ptrace/stop.h"

static bool pass_one(struct stop *stop)
{
    bool has_stop = next_stop(stop);
    if (has_stop)
        resume_thread(stop, false);
    return has_stop;
}

void pass_through_target(struct target *target)
{
    for (struct stop stop; !target->has_ended && pass_one(&stop);) {
        target->has_ended = stop.kind == STOP_ENDED && stop.tid == target->pid;
        target->wait_status = stop.wait_status;
    }
}

void pass_through_all(void)
{
    for (struct stop stop; pass_one(&stop);)
        continue;
}

bool has_tracees_left(void)
{
    return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0;
}
