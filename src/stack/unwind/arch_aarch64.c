#include "stack/unwind/arch.h"

#if defined(__aarch64__)

#include <signal.h>
#include <ucontext.h>

#include "util/byte_cursor.h"

static enum frame_shape shape_of_go_frame(struct slice before, struct slice ahead)
{
    const uint32_t return_code = 0xd65f03c0;
    struct byte_cursor next = bytes_of(ahead);
    if (bytes_u32(&next) == return_code)
        return FRAME_UNCLEAR;
    /* sub x29, sp, #N */
    for (struct byte_cursor in = bytes_of(before); in.rest.size;)
        if ((bytes_u32(&in) & 0xffc003ff) == 0xd10003fd)
            return FRAME_HAS_POINTER;
    return FRAME_UNCLEAR;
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
    .shape_of_go_frame = shape_of_go_frame,
    .is_sigreturn = is_sigreturn,
    .signal_rule = {RULE_SIGNAL, SAVED_BY_SIGNAL(sp), SAVED_BY_SIGNAL(regs[29]),
                    SAVED_BY_SIGNAL(pc)},
    .link_at_signal = SAVED_BY_SIGNAL(regs[30]),
};

#endif
