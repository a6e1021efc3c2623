/* The syscalls that syscollapse understands, and the tracepoints that report them. */
#ifndef MODEL_SYSCALL_H
#define MODEL_SYSCALL_H

#include <stdint.h>

#include "util/slice.h"

enum {
    SYSCALL_MAX_ARGS = 6,
    SYSCALL_LIMIT = 96, /* Above every syscall_index. */
    NO_ARG = -1,
};

enum syscall_family {
    FAMILY_READS = 1 << 0,
    FAMILY_WRITES = 1 << 1,
    FAMILY_IO = FAMILY_READS | FAMILY_WRITES,
    FAMILY_SYNCS = 1 << 2,
};

/* The numberings of syscalls. */
enum syscall_abi {
    ABI_X86_64,
    ABI_GENERIC, /* aarch64, riscv64 and newer ones. */
    ABI_COUNT,
};

static inline enum syscall_abi host_syscall_abi(void)
{
#if defined(__x86_64__)
    return ABI_X86_64;
#else
    return ABI_GENERIC;
#endif
}

/* Arguments go by position, since kernels rename them. */
struct syscall {
    const char *name;
    int16_t numbers[ABI_COUNT]; /* -1 where it does not exist. */
    uint8_t families;           /* enum syscall_family. A copy both reads and writes. */
    int8_t source_arg;          /* The descriptor read from, or NO_ARG. */
    int8_t target_arg;          /* The descriptor written to or synced, or NO_ARG. */
    int8_t size_arg;            /* The bytes asked for, or NO_ARG. */
    bool returns_bytes;
};

extern const struct syscall syscalls[];
extern const size_t syscall_count;

static inline size_t syscall_index(const struct syscall *syscall)
{
    return (size_t)(syscall - syscalls);
}

/* NULL if the table does not have it. */
const struct syscall *syscall_named(struct slice name);
const struct syscall *syscall_numbered(enum syscall_abi abi, int64_t number);

/* The NAME in syscalls:sys_enter_NAME, which is not always the syscall's own. */
const char *syscall_tracepoint_name(const struct syscall *syscall);

/* How many arguments an entry must give for the call to be understood. */
int syscall_needed_args(const struct syscall *syscall);

enum syscall_phase {
    NOT_A_SYSCALL,
    SYSCALL_ENTRY,
    SYSCALL_EXIT,
};

struct syscall_event {
    enum syscall_phase phase;
    const struct syscall *syscall; /* NULL if the table does not have it. */
};

/* What an event such as "syscalls:sys_enter_read" reports. The "syscalls:" is optional. */
struct syscall_event syscall_event_of(struct slice event_name);

#endif
