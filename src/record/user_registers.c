#include "record/user_registers.h"

#if defined(__x86_64__)

#include <asm/perf_regs.h>

#define THREAD_POINTER(registers) (registers)->fs_base

static uint64_t in_perf_order(const struct user_regs_struct *r, uint64_t room[MAX_REGISTERS])
{
    const uint64_t values[] = {r->rax, r->rbx, r->rcx, r->rdx, r->rsi, r->rdi,
                               r->rbp, r->rsp, r->rip, r->r8,  r->r9,  r->r10,
                               r->r11, r->r12, r->r13, r->r14, r->r15};
    memcpy(room, values, sizeof values);
    return ((UINT64_C(2) << PERF_REG_X86_IP) - 1) | UINT64_C(0xff) << PERF_REG_X86_R8;
}

#else

#define THREAD_POINTER(registers) 0

/* x0 to x30, sp and pc. */
static uint64_t in_perf_order(const struct user_regs_struct *all, uint64_t room[MAX_REGISTERS])
{
    memcpy(room, all, MAX_REGISTERS * sizeof *room);
    return (UINT64_C(1) << MAX_REGISTERS) - 1;
}

#endif

void dump_take_registers(struct stack_dump *dump, const struct user_regs_struct *registers,
                         uint64_t room[MAX_REGISTERS])
{
    dump->register_mask = in_perf_order(registers, room);
    dump->thread_pointer = THREAD_POINTER(registers);
    dump->registers =
        (struct slice){(const char *)room, (size_t)host_arch.register_count * sizeof *room};
}
