/* A thread's registers as ptrace and eBPF give them. */
#ifndef RECORD_USER_REGISTERS_H
#define RECORD_USER_REGISTERS_H

#include <sys/user.h>

#include "stack/unwind/rule.h"

/* Sets the dump's registers, which then lie in `room`. */
void dump_take_registers(struct stack_dump *dump, const struct user_regs_struct *registers,
                         uint64_t room[MAX_REGISTERS]);

#endif
