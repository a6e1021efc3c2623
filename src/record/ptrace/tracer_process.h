/*
 * A command is traced by a process of its own, in a session of its own. That is not stopped with
 * the job, survives a kill of the process that the user started, and can stay for the children that
 * outlive the command. The first process remains the parent, and passes signals on.
 */
#ifndef RECORD_PTRACE_TRACER_PROCESS_H
#define RECORD_PTRACE_TRACER_PROCESS_H

#include "record/target.h"

struct tracer_process {
    bool is_this;
    int32_t pid;
    int fd; /* Of a pipe from the tracer to its parent. */
};

/* Returns in both. Call it after target_fork, and before any other thread starts. */
bool tracer_process_fork(struct tracer_process *tracer, struct target *target, struct error *error);

/* In the tracer: hands an exit status over. It returns once nothing is traced any more. */
void tracer_process_finish(struct tracer_process *tracer, struct target *target, int status);

/* In the parent: waits for that status. Fails if the tracer was killed. */
bool tracer_process_await(struct tracer_process *tracer, struct target *target, int *status,
                          struct error *error);

#endif
