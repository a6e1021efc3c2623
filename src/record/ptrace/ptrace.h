/*
 * Records through ptrace, which takes no privileges. The program waits at each watched syscall
 * while its stack and arguments are read, so nothing is lost.
 *
 * A command is traced by the calling thread, and afterwards needs escort.h.
 */
#ifndef RECORD_PTRACE_PTRACE_H
#define RECORD_PTRACE_PTRACE_H

#include "record/recorder.h"

/* As live_record. */
bool record_with_ptrace(const struct live_job *job, struct live_outcome *outcome,
                        struct error *error);

#endif
