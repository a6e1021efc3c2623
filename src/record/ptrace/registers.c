#include "record/ptrace/registers.h"

#include <elf.h>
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

#else

#define FIRST_ARGUMENT regs[0]

bool get_syscall_return(int32_t tid, struct syscall_return *leaving)
{
    (void)tid, (void)leaving;
    return false;
}

bool set_syscall_result(int32_t tid, int64_t result)
{
    (void)tid, (void)result;
    return false;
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
