/*
 * Which syscalls stop the program, as a seccomp filter and as a test for those that have stopped.
 */
#ifndef RECORD_PTRACE_WATCH_LIST_H
#define RECORD_PTRACE_WATCH_LIST_H

#include "record/recorder.h"

enum watch_reason {
    WATCH_NOT,
    WATCH_CALL,       /* It is in the syscall table. */
    WATCH_MAPPING,    /* It maps code. */
    WATCH_PROTECTION, /* It makes code of what is mapped. */
    WATCH_NAME,       /* It renames the thread. */
    WATCH_TRACING,
    WATCH_CONNECTION,
    /* These must find every thread with its own affinity: see shared_cpu.h. */
    WATCH_SCHEDULING,  /* It reads, sets or depends on that of some thread. */
    WATCH_CREDENTIALS, /* Afterwards the tracer may lack the right to set the caller's. */
    /* These show I/O that cannot be recorded. */
    WATCH_DATA_MAPPING,
    WATCH_RING_SETUP,
    WATCH_RING_ENTRY,
    WATCH_AIO,
};

struct watch {
    enum watch_reason reason;
    const struct syscall *syscall; /* For WATCH_CALL. */
};

/* `arch` is one of the kernel's AUDIT_ARCH values. */
struct watch watch_for(uint32_t arch, uint64_t number, const uint64_t args[SYSCALL_MAX_ARGS]);

/*
 * Binds this process and its descendants for good. From then on, the watched syscalls fail unless
 * there is a tracer. Returns 0 or an errno.
 */
int install_watch_filter(const struct record_settings *settings);

#endif
