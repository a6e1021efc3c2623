/*
 * Waits for traced threads to stop, and lets them go on as if they had not. Only the thread that
 * seized them may call these.
 */
#ifndef RECORD_PTRACE_STOP_H
#define RECORD_PTRACE_STOP_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/ptrace.h>

enum stop_kind {
    STOP_SYSCALL,
    STOP_CLONED,
    STOP_EXECUTED,
    STOP_SIGNAL, /* It is about to get one. */
    STOP_JOB,    /* Job control has stopped it. */
    STOP_PAUSE,  /* It is new, or has just been seized or continued. */
    STOP_EXITING,
    STOP_ENDED, /* No stop: it is gone. */
};

struct stop {
    enum stop_kind kind;
    int32_t tid;
    int wait_status;
    struct __ptrace_syscall_info call; /* For STOP_SYSCALL. */
};

/*
 * Makes it stop. A filtered thread dies with its tracer, since its calls would fail. Returns 0 or
 * an errno.
 */
int seize_thread(int32_t tid, bool is_filtered);

/* Returns 0 or an errno: EAGAIN if it may not wait, EINTR, or ECHILD if nothing is traced. */
int collect_stop(struct stop *stop, bool may_wait);

/*
 * Call it just before a collected stop is used. False if that is void, since the thread was killed.
 */
bool examine_stop(struct stop *stop);

/* Collects and examines stops until one is valid. False if nothing is traced. */
bool next_stop(struct stop *stop);

/* The new thread after STOP_CLONED, and the former id after STOP_EXECUTED; or 0. */
int32_t other_thread_of(const struct stop *stop);

/* Whether an untraced thread would have been woken too. The kernel spares it ignored signals. */
bool is_own_interruption(const struct stop *stop);

/* With `to_syscall`, it stops at the next entry or exit, whatever the filter says. */
void resume_thread(const struct stop *stop, bool to_syscall);

#endif
