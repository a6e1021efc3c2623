/* A syscall's entry joined to its exit. At least one of the two was seen. */
#ifndef PROCESS_CALL_H
#define PROCESS_CALL_H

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
    uint64_t hidden_arg;
    uint64_t message_bytes; /* See syscall_returns_messages. */
    bool has_hidden_arg;
    bool has_message_bytes;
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

static inline bool call_has_arg(const struct call *call, int position)
{
    return position == HIDDEN_ARG ? call->has_hidden_arg : call->has_args && position != NO_ARG;
}

/* 0 if the call does not have it. */
static inline uint64_t call_arg(const struct call *call, int position)
{
    if (!call_has_arg(call, position))
        return 0;
    return position == HIDDEN_ARG ? call->hidden_arg : call->args[position];
}

static inline bool call_has_requested(const struct call *call)
{
    return call_has_arg(call, call->syscall->size_arg);
}

static inline uint64_t call_requested(const struct call *call)
{
    return call_arg(call, call->syscall->size_arg);
}

static inline bool call_has_bytes(const struct call *call)
{
    return call->has_result && (call->syscall->returns_bytes || call->has_message_bytes);
}

/* Those that it moved; 0 if that is not known. */
static inline uint64_t call_bytes(const struct call *call)
{
    if (!call_has_bytes(call) || call->result <= 0)
        return 0;
    return call->has_message_bytes ? call->message_bytes : (uint64_t)call->result;
}

/* Whether a result says that a signal came first. */
static inline bool is_interruption(int64_t result)
{
    enum {
        FIRST_RESTART_CODE = 512, /* The kernel's own, which a program never sees. */
        LAST_RESTART_CODE = 516,
    };
    return result == -EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE);
}

/* Whether it achieved nothing, for a reason that depends on timing. */
static inline bool call_is_retry(const struct call *call)
{
    return call->has_result && (call->result == -EAGAIN || is_interruption(call->result));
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
