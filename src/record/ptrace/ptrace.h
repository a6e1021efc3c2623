/*
 * Records through ptrace, which takes no privileges. The program waits at each watched syscall
 * while its stack and arguments are read, so nothing is lost.
 *
 * A command is traced by the calling thread, and afterwards needs pass_through.h.
 */
#ifndef RECORD_PTRACE_PTRACE_H
#define RECORD_PTRACE_PTRACE_H

#include "record/recorder.h"

/* As live_record. */
bool record_with_ptrace(const struct record_job *job, struct record_outcome *outcome,
                        struct error *error);

#endif
