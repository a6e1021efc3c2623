/* What unwinding needs to know of a processor. libunwind unwinds the host's kind only. */
#ifndef STACK_UNWIND_ARCH_H
#define STACK_UNWIND_ARCH_H

#include <stdint.h>

#include "stack/unwind/rule_data.h"
#include "util/slice.h"

enum {
    MAX_REGISTERS = 33,
    NO_REGISTER = -1
};

/* What the code of a Go function shows of its frame. */
enum frame_shape {
    FRAME_UNCLEAR,
    FRAME_HAS_POINTER, /* `fp` points at a saved fp and the return address. */
    FRAME_ABSENT,      /* The return address is on top of the stack. */
};

/* Registers go by their DWARF numbers, which libunwind uses too. */
struct arch {
    const char *names[2]; /* As perf records them. */
    int register_count;
    uint8_t perf_numbers[MAX_REGISTERS];
    int ip;
    int sp;
    int fp;
    int link; /* Holds the return address on entry to a function; or NO_REGISTER. */
    uint64_t code_address_mask;
    /* libunwind knows a signal frame by its code while at it, not by its CFI once past it. */
    bool signal_shows_before_step;
    /* `before` is the function's code from its start; `ahead`, from where it stands. */
    enum frame_shape (*shape_of_go_frame)(struct slice before, struct slice ahead);
    /* Takes its place where there is a link register. Negative if the code does not tell. */
    int32_t (*size_of_go_frame)(struct slice before, struct slice ahead);
    bool (*is_sigreturn)(struct slice code); /* What a signal's handler returns to. */
    struct unwind_rule signal_rule;          /* For that code. */
    struct rule_value link_at_signal;        /* From there, the interrupted code's link register. */
};

/* Each arch_*.c defines it when compiled for its own processor. */
extern const struct arch host_arch;

#if defined(__x86_64__)
#define HAS_LINK_REGISTER false
#elif defined(__aarch64__)
#define HAS_LINK_REGISTER true
#else
#error "syscollapse needs a file like arch_x86_64.c for this processor"
#endif

#endif
