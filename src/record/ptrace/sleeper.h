/*
 * Sends a thread back into the wait from which seizing has woken it, on a processor whose kernel
 * forgets the syscall before the first stop. On others, resume_thread does that.
 */
#ifndef RECORD_PTRACE_SLEEPER_H
#define RECORD_PTRACE_SLEEPER_H

#include "model/syscall.h"
#include "record/ptrace/stop.h"

/* As in /proc/TID/syscall. */
struct blocked_call {
    uint64_t number;
    uint64_t args[SYSCALL_MAX_ARGS];
    uint64_t sp, ip;
};

/* A zeroed one needs nothing. */
struct sleeper {
    enum {
        SLEEPER_NONE,
        SLEEPER_WOKEN,
        SLEEPER_REWOUND, /* It is about to make the call again. */
    } state;
    struct blocked_call call;
    int64_t sleeps; /* How often it had gone to sleep, that time included. */
};

/* Call it just before the thread is seized. */
struct sleeper sleeper_of(int32_t tid);

/* Call it at each of the thread's stops, before it is resumed. */
void sleeper_take_stop(struct sleeper *sleeper, const struct stop *stop);

#endif
