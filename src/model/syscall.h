/*
 * The syscalls that syscollapse understands, and the tracepoints that report them. Asynchronous
 * requests and page faults are rows of the same table, with no number.
 */
#ifndef MODEL_SYSCALL_H
#define MODEL_SYSCALL_H

#include <stdint.h>

#include "model/family.h"
#include "util/buffer.h"

enum {
    SYSCALL_MAX_ARGS = 6,
    SYSCALL_LIMIT = 208, /* Above every syscall_index. */
    NO_ARG = -1,
    HIDDEN_ARG = -2,  /* It has such a value, but where tracepoints do not show it. */
    AT_POSITION = -3, /* In place of an offset: it uses the descriptor's own position. */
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
    EFFECT_SEEK,
};

/* How the kernel is asked for an operation. */
enum channel {
    VIA_SYSCALL,
    VIA_IO_URING,
    VIA_AIO,
    VIA_FAULT,
};

/* The members of an asynchronous request, as the arguments that its row refers to. */
enum request_arg {
    REQUEST_FD,
    REQUEST_ADDRESS,
    REQUEST_LENGTH,
    REQUEST_OFFSET, /* Or a second address. */
    REQUEST_OPTIONS,
    REQUEST_EXTRA, /* A second descriptor, or a third address. */
};

/* Arguments go by position, since kernels rename them. Each may be NO_ARG. */
struct syscall {
    const char *name;
    int16_t numbers[ABI_COUNT]; /* -1 where it is no syscall. */
    enum family family;
    int8_t source_arg; /* The descriptor read from or acted on, or a path's folder. */
    int8_t target_arg; /* The descriptor written to, synced or replaced, or a new name's folder. */
    int8_t size_arg;   /* The bytes asked for; or HIDDEN_ARG. */
    int8_t flags_arg;
    int8_t offset_arg;   /* Or AT_POSITION, which an offset of -1 means too. */
    int8_t path_arg;     /* Of a rename or a link, the new name. */
    int8_t old_path_arg; /* Its folder is `source_arg`, and that of the new name `target_arg`. */
    int8_t options_arg;  /* AT_ flags beside a path, and else RWF_ flags. */
    bool returns_bytes;
    bool is_for_sockets;
    bool is_lookup; /* Metadata that is only read. */
    uint8_t opcode; /* Of a request. */
    enum channel channel;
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

/* recvmmsg and sendmmsg: they move bytes, and return how many messages. */
static inline bool syscall_returns_messages(const struct syscall *syscall)
{
    return syscall->size_arg == HIDDEN_ARG && !syscall->returns_bytes;
}

static inline bool syscall_takes_path(const struct syscall *syscall)
{
    return syscall->path_arg != NO_ARG;
}

/* Copies, renames and links. */
static inline bool syscall_has_source(const struct syscall *syscall)
{
    return syscall->family == FAMILY_COPY || syscall->old_path_arg != NO_ARG;
}

static inline bool syscall_is_request(const struct syscall *syscall)
{
    return syscall->channel == VIA_IO_URING || syscall->channel == VIA_AIO;
}

/* The format version that first summed it. */
static inline int syscall_since(const struct syscall *syscall)
{
    return syscall->channel == VIA_SYSCALL ? family_table[syscall->family].since : 2;
}

/* The descriptor that an operation is on, or that its path starts from; or NO_ARG. */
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

/* Appends the event's name, which for what is no syscall is that of its row. */
void add_event_of_syscall(struct buffer *out, const struct syscall *syscall,
                          enum syscall_phase phase);

/* What an event such as "syscalls:sys_enter_read" reports. The "syscalls:" is optional. */
struct syscall_event syscall_event_of(struct slice event_name);

#endif
