/* Follows the traced threads through birth, exec and death, and sees to their stops. */
#ifndef RECORD_PTRACE_TRACEES_H
#define RECORD_PTRACE_TRACEES_H

#include "record/ptrace/tracer.h"

/* Begins to follow a thread that came from no recorded clone, unless it is followed already. */
void adopt_thread(struct tracer *tracer, struct thread_ids thread, struct sleeper sleeper);

/* Reads the descriptors and the working folder of the thread's process from /proc. */
void scan_descriptors(struct tracer *tracer, struct thread_ids thread);

/* Reads its code mappings too, for a process whose exec was not seen. */
void scan_process(struct tracer *tracer, struct thread_ids thread);

/*
 * Records the stop and resumes the thread. It does neither, and returns false, for a new thread
 * whose parent has yet to report it. With `may_wait` false it never does that.
 */
bool take_stop(struct tracer *tracer, const struct stop *stop, bool may_wait);

/* Reports what is still kept back, at the end of a recording. */
void settle_tracees(struct tracer *tracer);

#endif
