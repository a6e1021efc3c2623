/* All that depends on the processor. */
#ifndef RECORD_BPF_KERNEL_REGISTERS_H
#define RECORD_BPF_KERNEL_REGISTERS_H

#include "record/bpf/kernel/types.h"
#include "record/bpf/protocol.h"

enum {
    ARG_COUNT = 6
};

/* Where a walk starts. */
struct leaf_registers {
    uint64_t ip, sp, fp, link;
};

#if defined(TARGET_X86_64)

struct pt_regs {
    unsigned long di, si, dx, r10, r8, r9, bp, sp, ip, orig_ax;
} __attribute__((preserve_access_index));

enum {
    USER_REGISTER_COUNT = 21, /* Those that start both pt_regs and user_regs_struct. */
    TS_COMPAT = 2,
};

static __always_inline uint64_t syscall_number(const struct pt_regs *registers)
{
    return registers->orig_ax;
}

static __always_inline bool is_compat_call(const struct task_struct *task)
{
    return task->thread_info.status & TS_COMPAT;
}

static __always_inline void read_args(const struct pt_regs *registers, uint64_t args[ARG_COUNT])
{
    args[0] = registers->di;
    args[1] = registers->si;
    args[2] = registers->dx;
    args[3] = registers->r10;
    args[4] = registers->r8;
    args[5] = registers->r9;
}

static __always_inline struct leaf_registers leaf_of(const struct pt_regs *registers)
{
    return (struct leaf_registers){registers->ip, registers->sp, registers->bp, 0};
}

static __always_inline uint64_t thread_pointer_of(const struct task_struct *task)
{
    return task->thread.fsbase;
}

#else

struct pt_regs {
    uint64_t regs[31], sp, pc, orig_x0;
    int32_t syscallno;
} __attribute__((preserve_access_index));

enum {
    USER_REGISTER_COUNT = 34,
    TIF_32BIT = 22,
    FP_REGISTER = 29,
    LINK_REGISTER = 30,
};

static __always_inline uint64_t syscall_number(const struct pt_regs *registers)
{
    return (uint32_t)registers->syscallno;
}

static __always_inline bool is_compat_call(const struct task_struct *task)
{
    return task->thread_info.flags >> TIF_32BIT & 1;
}

static __always_inline void read_args(const struct pt_regs *registers, uint64_t args[ARG_COUNT])
{
    args[0] = registers->orig_x0;
    args[1] = registers->regs[1];
    args[2] = registers->regs[2];
    args[3] = registers->regs[3];
    args[4] = registers->regs[4];
    args[5] = registers->regs[5];
}

static __always_inline struct leaf_registers leaf_of(const struct pt_regs *registers)
{
    return (struct leaf_registers){registers->pc, registers->sp, registers->regs[FP_REGISTER],
                                   registers->regs[LINK_REGISTER]};
}

/* No runtime is read on this processor. */
static __always_inline uint64_t thread_pointer_of(const struct task_struct *task)
{
    (void)task;
    return 0;
}

#endif

static __always_inline const struct pt_regs *user_registers(void)
{
    return as_pointer((uint64_t)bpf_task_pt_regs(bpf_get_current_task_btf()));
}

#endif
