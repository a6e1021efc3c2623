#include "record/ptrace/registers.h"

#include <elf.h>
#include <errno.h>
#include <sys/uio.h>

#include "record/user_registers.h"
#include "util/ptrace_request.h"

/* A 32-bit thread has fewer. */
static bool transfer(long request, int32_t tid, struct user_regs_struct *registers)
{
    struct iovec where = {registers, sizeof *registers};
    return ptrace_request(request, tid, NT_PRSTATUS, (uintptr_t)&where) == 0 &&
           where.iov_len == sizeof *registers;
}

#if defined(__x86_64__)

#define FIRST_ARGUMENT rdi

bool get_syscall_return(int32_t tid, struct syscall_return *leaving)
{
    struct user_regs_struct registers;
    if (!transfer(PTRACE_GETREGSET, tid, &registers))
        return false;
    *leaving = (struct syscall_return){
        (int64_t)registers.orig_rax,
        (int64_t)registers.rax,
        {registers.rdi, registers.rsi, registers.rdx, registers.r10, registers.r8, registers.r9}};
    return true;
}

bool set_syscall_result(int32_t tid, int64_t result)
{
    return ptrace_request(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax),
                          (uint64_t)result) == 0;
}

/* ENOSYS is what stands there until the syscall has run. */
bool get_last_result(int32_t tid, uint64_t first_argument, int64_t *result)
{
    (void)first_argument;
    struct syscall_return leaving;
    if (!get_syscall_return(tid, &leaving))
        return false;
    *result = leaving.result == -ENOSYS ? -EINTR : leaving.result;
    return true;
}

#else

#define FIRST_ARGUMENT regs[0]
#define SYSCALL_INSTRUCTION UINT32_C(0xd4000001) /* svc #0 */

enum {
    RESTART_IF_ASKED = 512 /* The kernel's ERESTARTSYS. */
};

bool get_syscall_return(int32_t tid, struct syscall_return *leaving)
{
    struct user_regs_struct registers;
    int32_t number = -1;
    struct iovec where = {&number, sizeof number};
    if (!transfer(PTRACE_GETREGSET, tid, &registers) ||
        ptrace_request(PTRACE_GETREGSET, tid, NT_ARM_SYSTEM_CALL, (uintptr_t)&where) != 0)
        return false;
    *leaving = (struct syscall_return){.number = number, .result = (int64_t)registers.regs[0]};
    memcpy(leaving->args, registers.regs, sizeof leaving->args);
    return true;
}

bool set_syscall_result(int32_t tid, int64_t result)
{
    return set_first_argument(tid, (uint64_t)result);
}

bool get_last_result(int32_t tid, uint64_t first_argument, int64_t *result)
{
    struct user_regs_struct registers;
    if (!transfer(PTRACE_GETREGSET, tid, &registers))
        return false;
    *result = (int64_t)registers.regs[0];
    if (registers.regs[0] != first_argument)
        return true;
    /* Unless the kernel has stepped back to restart it, it never ran or returned that number. */
    uint64_t code = 0;
    *result = -RESTART_IF_ASKED;
    return ptrace_request(PTRACE_PEEKTEXT, tid, registers.pc, (uintptr_t)&code) == 0 &&
           (uint32_t)code == SYSCALL_INSTRUCTION;
}

bool move_thread(int32_t tid, struct syscall_place from, struct syscall_place to)
{
    struct user_regs_struct registers;
    if (!transfer(PTRACE_GETREGSET, tid, &registers) || registers.pc != from.ip ||
        registers.regs[0] != from.argument_or_result)
        return false;
    registers.pc = to.ip;
    registers.regs[0] = to.argument_or_result;
    return transfer(PTRACE_SETREGSET, tid, &registers);
}

#endif

bool registers_for_unwinding(int32_t tid, uint64_t room[MAX_REGISTERS], struct stack_dump *dump)
{
    struct user_regs_struct registers;
    if (!transfer(PTRACE_GETREGSET, tid, &registers))
        return false;
    dump_take_registers(dump, &registers, room);
    return true;
}

bool set_first_argument(int32_t tid, uint64_t value)
{
    struct user_regs_struct registers;
    if (!transfer(PTRACE_GETREGSET, tid, &registers))
        return false;
    registers.FIRST_ARGUMENT = value;
    return transfer(PTRACE_SETREGSET, tid, &registers);
}
