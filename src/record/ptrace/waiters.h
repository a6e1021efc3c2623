/* The syscalls that tracing alone can make fail with EINTR, and which of them may be restarted. */
#ifndef RECORD_PTRACE_WAITERS_H
#define RECORD_PTRACE_WAITERS_H

#include "model/syscall.h"

/* These fail with EINTR even if no handler runs, and have done nothing then. */
struct waiter {
    int64_t number;
    int timeout_arg;   /* Or NO_ARG. */
    uint64_t for_ever; /* The value of that, in its bits. */
    uint64_t timeout_bits;
};

extern const struct waiter waiters[];
extern const size_t waiter_count;

/*
 * A time-out starts anew, so if the interruption `can_recur`, it might never end. Of the arguments,
 * the first is not used.
 */
bool may_restart(int64_t number, const uint64_t args[SYSCALL_MAX_ARGS], bool can_recur);

#endif
