#include "stack/unwind/arch.h"

#if defined(__x86_64__)

#include <asm/perf_regs.h>

/* push %rbp, and soon after it mov %rsp,%rbp in either encoding. */
static bool sets_frame_pointer(struct slice code)
{
    enum {
        MAX_SCHEDULED_BETWEEN = 24
    };
    const char *move = slice_find(code, "\x48\x89\xe5");
    if (!move)
        move = slice_find(code, "\x48\x8b\xec");
    if (!move)
        return false;
    const char *push = slice_find_last_char(slice_between(code.data, move), '\x55');
    return push && move - push <= MAX_SCHEDULED_BETWEEN;
}

const struct arch host_arch = {
    .names = {"x86_64", "x86"},
    .register_count = 17,
    .perf_numbers = {PERF_REG_X86_AX, PERF_REG_X86_DX, PERF_REG_X86_CX, PERF_REG_X86_BX,
                     PERF_REG_X86_SI, PERF_REG_X86_DI, PERF_REG_X86_BP, PERF_REG_X86_SP,
                     PERF_REG_X86_R8, PERF_REG_X86_R9, PERF_REG_X86_R10, PERF_REG_X86_R11,
                     PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
                     PERF_REG_X86_IP},
    .ip = 16,
    .sp = 7,
    .fp = 6,
    .link = NO_REGISTER,
    .code_address_mask = UINT64_MAX,
    .sets_frame_pointer = sets_frame_pointer,
};

#endif
