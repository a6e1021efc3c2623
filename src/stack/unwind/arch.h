/* What unwinding needs to know of a processor. libunwind unwinds the host's kind only. */
#ifndef STACK_UNWIND_ARCH_H
#define STACK_UNWIND_ARCH_H

#include <stdint.h>

#include "util/slice.h"

enum {
    MAX_REGISTERS = 33,
    NO_REGISTER = -1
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
    /* Whether `code`, from a function's start, has made `fp` point at a saved fp and return
     * address. */
    bool (*sets_frame_pointer)(struct slice code);
};

/* Each arch_*.c defines it when compiled for its own processor. */
extern const struct arch host_arch;

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "syscollapse needs a file like arch_x86_64.c for this processor"
#endif

#endif
