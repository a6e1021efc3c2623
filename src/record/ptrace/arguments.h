/* What a syscall keeps in the memory of its caller. Each function fails if that is unreadable. */
#ifndef RECORD_PTRACE_ARGUMENTS_H
#define RECORD_PTRACE_ARGUMENTS_H

#include "model/syscall.h"
#include "process/memory.h"

struct invocation {
    const struct syscall *syscall;
    uint64_t args[SYSCALL_MAX_ARGS];
};

/* At the entry: the syscall's HIDDEN_ARG. Also fails if it has none. */
bool read_hidden_arg(struct memory *memory, const struct invocation *call, uint64_t *value);

/* At the entry. The path is put into `room`, and is empty for a failure or NO_ARG. */
struct slice read_path_arg(struct memory *memory, const struct invocation *call, int position,
                           struct buffer *room);

/* At the exit of recvmmsg or sendmmsg: the bytes of the first `count` messages. */
bool read_message_bytes(struct memory *memory, const struct invocation *call, uint64_t count,
                        uint64_t *bytes);

/*
 * At the exit of a call that succeeded: visits each descriptor that it returned in memory, as pipe
 * and socketpair do, and a receiver of messages.
 */
void visit_returned_descriptors(struct memory *memory, const struct invocation *call,
                                uint64_t result, void (*visit)(void *context, int32_t fd),
                                void *context);

#endif
