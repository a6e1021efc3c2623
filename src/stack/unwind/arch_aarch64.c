#include "stack/unwind/arch.h"

#if defined(__aarch64__)

#include <signal.h>
#include <ucontext.h>

#include "util/byte_cursor.h"

enum {
    STACK_POINTER = 31, /* As instructions number it. */
    UNKNOWN_SIZE = -1,
};

/* Go pushes the link register, or makes a larger frame in x20 or x27 and then moves sp there. */
static int32_t size_of_go_frame(struct slice before, struct slice ahead)
{
    const uint32_t return_code = 0xd65f03c0;
    struct byte_cursor next = bytes_of(ahead);
    if (bytes_u32(&next) == return_code)
        return 0;
    int32_t constant = UNKNOWN_SIZE;
    int32_t size = UNKNOWN_SIZE;
    uint32_t holder = STACK_POINTER;
    for (struct byte_cursor in = bytes_of(before); in.rest.size;) {
        uint32_t code = bytes_u32(&in);
        uint32_t target = code & 0x1f;
        uint32_t source = code >> 5 & 0x1f;
        int32_t immediate = (int32_t)((code >> 10 & 0xfff) << (code >> 22 & 1 ? 12 : 0));
        bool subtracts = (code & 0xff800000) == 0xd1000000;
        if ((code & 0xfff00fff) == 0xf8100ffe) /* str x30, [sp, #-N]! */
            return 0x100 - (int32_t)(code >> 12 & 0xff);
        if ((code & 0xfffffc1f) == 0x9100001f) /* mov sp, xN */
            return source == holder ? size : UNKNOWN_SIZE;
        if ((code & 0xffffffe0) == 0xcb3b63e0 || (subtracts && source == STACK_POINTER)) {
            size = subtracts ? immediate : constant; /* sub xN, sp, #N or x27 */
            holder = target;
        } else if (subtracts && source == holder && target == holder && size >= 0) {
            size += immediate;
        } else if (target == 27) { /* mov x27, #N */
            constant = code >> 21 == 0x694 ? (int32_t)(code >> 5 & 0xffff) : UNKNOWN_SIZE;
        }
    }
    return 0;
}

/* mov x8, #139; svc #0 */
static bool is_sigreturn(struct slice code)
{
    struct byte_cursor in = bytes_of(code);
    return bytes_u64(&in) == UINT64_C(0xd4000001d2801168);
}

#define SAVED_BY_SIGNAL(name)                                                     \
    {                                                                             \
        sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext.name), BASE_SP, true \
    }

/* perf numbers them as DWARF does: x0 to x30, sp, pc. */
const struct arch host_arch = {
    .names = {"aarch64", "arm64"},
    .register_count = 33,
    .perf_numbers = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15, 16,
                     17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32},
    .ip = 32,
    .sp = 31,
    .fp = 29,
    .link = 30,
    .code_address_mask = (UINT64_C(1) << 48) - 1, /* The rest can be a pointer's signature. */
    .signal_shows_before_step = true,
    .size_of_go_frame = size_of_go_frame,
    .is_sigreturn = is_sigreturn,
    .signal_rule = {RULE_SIGNAL, SAVED_BY_SIGNAL(sp), SAVED_BY_SIGNAL(regs[29]),
                    SAVED_BY_SIGNAL(pc)},
    .link_at_signal = SAVED_BY_SIGNAL(regs[30]),
};

#endif
