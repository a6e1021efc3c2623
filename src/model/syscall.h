/* The syscalls that syscollapse understands, and the tracepoints that report them. */
#ifndef MODEL_SYSCALL_H
#define MODEL_SYSCALL_H

#include <stdint.h>

#include "model/family.h"
#include "util/slice.h"

enum {
    SYSCALL_MAX_ARGS = 6,
    SYSCALL_LIMIT = 96, /* Above every syscall_index. */
    NO_ARG = -1,
    HIDDEN_ARG = -2, /* It has such a value, but where tracepoints do not show it. */
};

/* The numberings of syscalls. */
enum syscall_abi {
    ABI_X86_64,
    ABI_GENERIC, /* aarch64, riscv64 and newer ones. */
    ABI_COUNT,
    ABI_UNKNOWN = ABI_COUNT,
};

static inline enum syscall_abi host_syscall_abi(void)
{
#if defined(__x86_64__)
    return ABI_X86_64;
#else
    return ABI_GENERIC;
#endif
}

/* What a syscall does to descriptors. */
enum syscall_effect {
    EFFECT_NONE,
    EFFECT_OPEN,   /* Of a path, from the folder `source_arg`. */
    EFFECT_CREATE, /* Of something that has a `file_kind` and no name. */
    EFFECT_CREATE_PAIR,
    EFFECT_CLOSE,
    EFFECT_CLOSE_RANGE,
    EFFECT_DUP,
    EFFECT_FCNTL,
    EFFECT_IOCTL,
    EFFECT_CHDIR,
    EFFECT_FORK,
    EFFECT_CLONE,
    EFFECT_UNSHARE,
    EFFECT_EXEC,
};

/* Arguments go by position, since kernels rename them. */
struct syscall {
    const char *name;
    int16_t numbers[ABI_COUNT]; /* -1 where it is no syscall. */
    enum family family;
    int8_t source_arg; /* The descriptor read from or acted on, or NO_ARG. */
    int8_t target_arg; /* The descriptor written to, synced or replaced, or NO_ARG. */
    int8_t size_arg;   /* The bytes asked for; or NO_ARG, or HIDDEN_ARG. */
    int8_t flags_arg;
    bool returns_bytes;
    bool is_for_sockets;
    enum syscall_effect effect;
    uint32_t close_on_exec_flag;
    const char *file_kind; /* What stands for the name of what it creates, or NULL. */
};

extern const struct syscall syscalls[];
extern const size_t syscall_count;

static inline size_t syscall_index(const struct syscall *syscall)
{
    return (size_t)(syscall - syscalls);
}

static inline bool syscall_is_operation(const struct syscall *syscall)
{
    return syscall && syscall->family != FAMILY_NONE;
}

/* Whether any selector takes it. Opens are only stored, and watched for findings. */
static inline bool syscall_is_selectable(const struct syscall *syscall)
{
    return syscall && family_table[syscall->family].counts_as;
}

/* recvmmsg and sendmmsg: they move bytes, and return how many messages. */
static inline bool syscall_returns_messages(const struct syscall *syscall)
{
    return syscall->size_arg == HIDDEN_ARG && !syscall->returns_bytes;
}

static inline bool syscall_takes_path(const struct syscall *syscall)
{
    return syscall->effect == EFFECT_OPEN ||
           (syscall->effect == EFFECT_CHDIR && syscall->source_arg == NO_ARG);
}

/* The descriptor that an operation is on, or that an open starts from; or NO_ARG. */
static inline int8_t syscall_descriptor_arg(const struct syscall *syscall)
{
    return (int8_t)(syscall->target_arg == NO_ARG ? syscall->source_arg : syscall->target_arg);
}

/* NULL if the table does not have it. */
const struct syscall *syscall_named(struct slice name);
const struct syscall *syscall_numbered(enum syscall_abi abi, int64_t number);

/* The NAME in syscalls:sys_enter_NAME, which is not always the syscall's own. */
const char *syscall_tracepoint_name(const struct syscall *syscall);

/* How many arguments an entry must give for the call to be understood. */
static inline int syscall_needed_args(const struct syscall *syscall)
{
    int descriptors =
        syscall->source_arg > syscall->target_arg ? syscall->source_arg : syscall->target_arg;
    int others = syscall->size_arg > syscall->flags_arg ? syscall->size_arg : syscall->flags_arg;
    return (descriptors > others ? descriptors : others) + 1;
}

enum syscall_phase {
    NOT_A_SYSCALL,
    SYSCALL_ENTRY,
    SYSCALL_EXIT,
};

struct syscall_event {
    enum syscall_phase phase;
    bool is_raw;                   /* raw_syscalls: each event gives the syscall by number. */
    const struct syscall *syscall; /* NULL if it is raw, or the table does not have it. */
};

/* What an event such as "syscalls:sys_enter_read" reports. The "syscalls:" is optional. */
struct syscall_event syscall_event_of(struct slice event_name);

#endif
