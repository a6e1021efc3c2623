/* A syscall's registers at its entry, joined to its result. At least one of the two was seen. */
#ifndef PROCESS_CALL_H
#define PROCESS_CALL_H

#include <fcntl.h>
#include <sys/uio.h>

#include "model/operation.h"

struct call {
    const struct syscall *syscall;
    struct origin origin; /* This and `cpu` are the entry's, or else the exit's. */
    int32_t cpu;
    uint64_t args[SYSCALL_MAX_ARGS];
    int arg_count; /* With `has_args`, at least those that it needs. */
    uint64_t hidden_arg;
    int64_t result; /* Minus the errno, if it failed. */
    struct optional duration;
    struct optional message_bytes; /* See syscall_returns_messages. */
    string_id peer;
    bool has_entry;
    bool has_args;
    bool has_hidden_arg;
    bool has_exit;
    bool has_result;

    /* Set only while descriptors are tracked: what its descriptors named at the entry. */
    string_id source_file;
    string_id target_file;
    string_id path; /* Its path arguments, made as complete as is known; or empty. */
    string_id old_path;
    bool is_on_descriptor;    /* It takes a path, and was given none. */
    struct optional position; /* Of a descriptor that it reads or writes at. */
    uint32_t open_flags;
    bool is_stream;

    /* The tracker's own. */
    uint64_t entry_stamp;
    uint64_t openings[2]; /* Those that it moves: its source's, and its target's. */
    uint64_t copied_opening;
};

static inline bool call_succeeded(const struct call *call)
{
    return call->has_result && call->result >= 0;
}

static inline bool call_has_arg(const struct call *call, int position)
{
    return position == HIDDEN_ARG ? call->has_hidden_arg
                                  : call->has_args && position >= 0 && position < call->arg_count;
}

/* 0 if the call does not have it. */
static inline uint64_t call_arg(const struct call *call, int position)
{
    if (!call_has_arg(call, position))
        return 0;
    return position == HIDDEN_ARG ? call->hidden_arg : call->args[position];
}

/* Whether a write goes to the file's end, whatever offset it has. */
static inline bool call_appends(const struct call *call)
{
    return call->open_flags & O_APPEND || call_arg(call, call->syscall->options_arg) & RWF_APPEND;
}

/* The descriptor at an argument's position, or UNKNOWN_ID. */
static inline int32_t call_descriptor(const struct call *call, int position)
{
    return call->has_args && position != NO_ARG ? (int32_t)call->args[position] : UNKNOWN_ID;
}

#endif
