#include "stack/unwind/arch.h"

#if defined(__x86_64__)

#include <asm/perf_regs.h>
#include <ucontext.h>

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

static enum frame_shape shape_of_go_frame(struct slice before, struct slice ahead)
{
    if (slice_starts(ahead, "\xc3"))
        return FRAME_ABSENT;
    /* add $N,%rsp and then ret: %rbp is the caller's again. */
    if ((slice_starts(ahead, "\x48\x83\xc4") && slice_ends(slice_first(ahead, 5), "\xc3")) ||
        (slice_starts(ahead, "\x48\x81\xc4") && slice_ends(slice_first(ahead, 8), "\xc3")))
        return FRAME_UNCLEAR;

    /* Before 1.21, Go uses lea N(%rsp),%rbp. */
    if (sets_frame_pointer(before) || slice_find(before, "\x48\x8d\x6c\x24") ||
        slice_find(before, "\x48\x8d\xac\x24"))
        return FRAME_HAS_POINTER;

    /* Go makes a frame only by push %rbp, sub $N,%rsp or add $-128,%rsp. */
    bool has_moved_sp = slice_ends(before, "\x55") || slice_find(before, "\x48\x83\xec") ||
                        slice_find(before, "\x48\x81\xec") ||
                        slice_find(before, "\x48\x83\xc4\x80");
    return has_moved_sp ? FRAME_UNCLEAR : FRAME_ABSENT;
}

/* mov $15,%eax or %rax; syscall */
static bool is_sigreturn(struct slice code)
{
    return (slice_drop_prefix(&code, "\xb8") || slice_drop_prefix(&code, "\x48\xc7\xc0")) &&
           slice_equals(slice_first(code, 6), SLICE("\x0f\0\0\0\x0f\x05"));
}

#define SAVED_BY_SIGNAL(name)                                        \
    {                                                                \
        offsetof(ucontext_t, uc_mcontext.gregs[name]), BASE_SP, true \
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
    .shape_of_go_frame = shape_of_go_frame,
    .is_sigreturn = is_sigreturn,
    .signal_rule = {RULE_SIGNAL, SAVED_BY_SIGNAL(REG_RSP), SAVED_BY_SIGNAL(REG_RBP),
                    SAVED_BY_SIGNAL(REG_RIP)},
};

#endif
