/* Resumes traced threads once nothing is recorded, since their seccomp filter needs a tracer. */
#ifndef RECORD_PTRACE_PASS_THROUGH_H
#define RECORD_PTRACE_PASS_THROUGH_H

#include "record/target.h"

/* Returns when the target has ended. */
void pass_through_target(struct target *target);

/* Returns when all traced threads have ended. */
void pass_through_all(void);

bool has_tracees_left(void);

#endif
