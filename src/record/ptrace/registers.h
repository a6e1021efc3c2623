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
    uint64_t args[SYSCALL_MAX_ARGS];
};

/* For stops after a syscall's own. They fail on aarch64, where the result is gone by then. */
bool get_syscall_return(int32_t tid, struct syscall_return *leaving);
bool set_syscall_result(int32_t tid, int64_t result);

#endif
