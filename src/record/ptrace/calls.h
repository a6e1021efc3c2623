/* Turns the stops at syscalls into samples. */
#ifndef RECORD_PTRACE_CALLS_H
#define RECORD_PTRACE_CALLS_H

#include "record/ptrace/tracer.h"

/* Takes a STOP_SYSCALL. Afterwards, the tracee's `reason` says whether its exit is needed. */
void take_syscall_stop(struct tracer *tracer, struct tracee *tracee, const struct stop *stop);

/* Reports the failure of a call that is still kept back as interrupted, if there is one. */
void settle_interruption(struct tracer *tracer, struct tracee *tracee);

/* For STOP_EXITING: a thread that is killed in a call has no other stop for its exit. */
void settle_last_call(struct tracer *tracer, struct tracee *tracee);

/* Ends its call without an exit. */
void forget_call(struct tracer *tracer, struct tracee *tracee);

/* Reports what /proc says of a descriptor, or for AT_FDCWD of the working folder. */
void report_descriptor(struct tracer *tracer, struct thread_ids thread, int32_t fd);

#endif
