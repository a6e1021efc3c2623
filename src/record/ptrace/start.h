/* Takes hold of the target. Both fail with the remedy if the kernel refuses. */
#ifndef RECORD_PTRACE_START_H
#define RECORD_PTRACE_START_H

#include "record/ptrace/tracer.h"

/* Runs a child up to its exec. It may have been killed before, and has ended then. */
bool launch_traced(struct tracer *tracer, struct error *error);

/* Seizes every thread of the running processes. They go free when the calling thread ends. */
bool attach_traced(struct tracer *tracer, struct error *error);

#endif
