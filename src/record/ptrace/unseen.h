/*
 * Notices the I/O that has no stop of its own: io_uring's requests, and mapped files. A ring counts
 * only once it has an opcode of I/O, since some programs, such as Node, use one only to wait.
 */
#ifndef RECORD_PTRACE_UNSEEN_H
#define RECORD_PTRACE_UNSEEN_H

#include "record/ptrace/tracer.h"

struct watched_ring {
    uint32_t examined; /* The entries before this one were no I/O. */
    bool is_open;
};

/* With `is_new`, it has had no entry yet. Else those that the kernel has taken do not count. */
void watch_ring(struct tracer *tracer, struct thread_ids thread, int32_t fd, bool is_new);

/* At the entry of io_uring_enter. */
void take_ring_entry(struct tracer *tracer, const struct tracee *tracee);

/*
 * A ring with SQPOLL needs no syscall, so each is looked at once more before it goes: at the entry
 * of a close, and at a thread's end. UNKNOWN_ID stands for all processes.
 */
void take_ring_close(struct tracer *tracer, struct thread_ids thread, int32_t fd);
bool check_rings(struct tracer *tracer, int32_t pid); /* Returns whether there was any. */

/* At the entry of an mmap of a file that is no code, since MAP_POPULATE reads before the exit. */
void take_data_mapping(struct tracer *tracer, const struct tracee *tracee);

#endif
