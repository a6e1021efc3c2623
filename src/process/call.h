/* A syscall's registers at its entry, joined to its result. At least one of the two was seen. */
#ifndef PROCESS_CALL_H
#define PROCESS_CALL_H

#include "model/operation.h"

struct call {
    const struct syscall *syscall;
    struct origin origin; /* This and `cpu` are the entry's, or else the exit's. */
    int32_t cpu;
    uint64_t args[SYSCALL_MAX_ARGS];
    uint64_t hidden_arg;
    int64_t result; /* Minus the errno, if it failed. */
    struct optional duration;
    struct optional message_bytes; /* See syscall_returns_messages. */
    bool has_entry;
    bool has_args;
    bool has_hidden_arg;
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

/* The descriptor at an argument's position, or UNKNOWN_ID. */
static inline int32_t call_descriptor(const struct call *call, int position)
{
    return call->has_args && position != NO_ARG ? (int32_t)call->args[position] : UNKNOWN_ID;
}

#endif
