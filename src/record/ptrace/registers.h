/* The registers of a stopped thread. Each function fails if the thread has been killed. */
#ifndef RECORD_PTRACE_REGISTERS_H
#define RECORD_PTRACE_REGISTERS_H

#include "model/syscall.h"
#include "stack/unwind/rule.h"

/* Sets the registers of `dump`, which then point into `room`. */
bool registers_for_unwinding(int32_t tid, uint64_t room[MAX_REGISTERS], struct stack_dump *dump);

bool set_first_argument(int32_t tid, uint64_t value);

struct syscall_return {
    int64_t number; /* Negative if the thread is not leaving a syscall. */
    int64_t result;
    uint64_t args[SYSCALL_MAX_ARGS]; /* On arm64, the result has replaced the first. */
};

/* For a syscall's exit, and unless LOSES_SYSCALL_AFTER_EXIT for the stops that follow it. */
bool get_syscall_return(int32_t tid, struct syscall_return *leaving);
bool set_syscall_result(int32_t tid, int64_t result);

/*
 * For the last stop of a thread that was killed between a call's entry and its exit. The result is
 * -EINTR if the call never ran. Fails if the registers do not tell.
 */
bool get_last_result(int32_t tid, uint64_t first_argument, int64_t *result);

#if defined(__x86_64__)

enum {
    LOSES_SYSCALL_AFTER_EXIT = false
};

#else

/* arm64 decides whether to restart a call, and drops its number, before it looks at signals. */
enum {
    LOSES_SYSCALL_AFTER_EXIT = true,
    SYSCALL_INSTRUCTION_SIZE = 4,
};

/* All that differs between a thread before a syscall and after it. */
struct syscall_place {
    uint64_t ip;
    uint64_t argument_or_result;
};

/* Fails if the thread is not at `from`. */
bool move_thread(int32_t tid, struct syscall_place from, struct syscall_place to);

#endif

#endif
