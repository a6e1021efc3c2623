/* Finds the stack of a thread that stands at the entry of a syscall. */
#ifndef RECORD_PTRACE_UNWINDING_H
#define RECORD_PTRACE_UNWINDING_H

#include "record/ptrace/tracer.h"

/* Fails if the thread has been killed, so that its call will never run. */
bool unwind_tracee(struct tracer *tracer, struct tracee *tracee, stack_id *stack);

#endif
