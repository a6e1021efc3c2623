/*
 * A command is traced by a process of its own, in a session of its own. That is not stopped with
 * the job, survives a kill of the process that the user started, and can stay for the children that
 * outlive the command. The first process remains the parent, and passes signals on.
 */
#ifndef RECORD_PTRACE_TRACER_PROCESS_H
#define RECORD_PTRACE_TRACER_PROCESS_H

#include "record/target.h"

/*
 * As `host` in struct backend. Call it before any other thread starts. The tracer returns once
 * nothing is traced any more. The parent fails if the tracer was killed.
 */
bool record_in_tracer_process(struct target *target, int (*record)(void *context), void *context,
                              int *status, struct error *error);

#endif
