/* A syscall's entry joined to its exit. At least one of the two was seen. */
#ifndef MODEL_CALL_H
#define MODEL_CALL_H

#include <errno.h>

#include "model/event.h"

struct descriptor {
    int32_t fd;
    string_id file;
};

struct call {
    const struct syscall *syscall;
    /* These four are the entry's, or else the exit's. */
    struct origin origin;
    const struct event_type *type;
    uint64_t period;
    int32_t cpu;
    uint64_t args[SYSCALL_MAX_ARGS];
    int64_t result;    /* Minus the errno, if it failed. */
    uint64_t duration; /* Nanoseconds, or UNKNOWN_TIME. */
    bool has_entry;
    bool has_args;
    bool has_exit;
    bool has_result;

    /* Set only while descriptors are tracked: what its descriptors named at the entry. */
    string_id source_file;
    string_id target_file;
    string_id path;       /* Its path argument, made as complete as is known; or empty. */
    uint64_t entry_stamp; /* The tracker's own. */
};

static inline bool call_succeeded(const struct call *call)
{
    return call->has_result && call->result >= 0;
}

static inline bool call_has_requested(const struct call *call)
{
    return call->has_args && call->syscall->size_arg != NO_ARG;
}

/* Whether it achieved nothing, for a reason that depends on timing. */
static inline bool call_is_retry(const struct call *call)
{
    enum {
        FIRST_RESTART_CODE = 512, /* The kernel's own, which a program never sees. */
        LAST_RESTART_CODE = 516,
    };
    return call->has_result &&
           (call->result == -EAGAIN || call->result == -EINTR ||
            (call->result <= -FIRST_RESTART_CODE && call->result >= -LAST_RESTART_CODE));
}

/* The descriptor at an argument's position, or UNKNOWN_ID. */
static inline int32_t call_descriptor(const struct call *call, int position)
{
    return call->has_args && position != NO_ARG ? (int32_t)call->args[position] : UNKNOWN_ID;
}

/* The descriptor written to. If there is none, or with `prefers_source`, the one read from. */
static inline struct descriptor call_file(const struct call *call, bool prefers_source)
{
    const struct syscall *syscall = call->syscall;
    if (prefers_source || syscall->target_arg == NO_ARG)
        return (struct descriptor){call_descriptor(call, syscall->source_arg), call->source_file};
    return (struct descriptor){call_descriptor(call, syscall->target_arg), call->target_file};
}

#endif
