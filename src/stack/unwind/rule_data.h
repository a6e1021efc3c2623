/* How to get from a frame to its caller, as plain data. The eBPF program includes this too. */
#ifndef STACK_UNWIND_RULE_DATA_H
#define STACK_UNWIND_RULE_DATA_H

#include <stdbool.h>
#include <stdint.h>

/* A 64 KiB dump has room for no more. */
enum {
    MAX_UNWOUND_FRAMES = 8192
};

enum rule_base {
    BASE_SP,
    BASE_FP,
    BASE_LINK,
    BASE_CALLER_SP,
    BASE_COUNT,
};

/* A base plus an offset, or the word stored there. */
struct rule_value {
    int32_t offset;
    uint8_t base; /* enum rule_base */
    bool is_stored;
};

enum rule_kind {
    RULE_UNKNOWN, /* Not worked out yet. */
    RULE_CALL,
    RULE_INFERRED,      /* From the instructions. The caller counts only if is_in_call says so. */
    RULE_SIGNAL,        /* The caller was interrupted, so its address is exact. */
    RULE_FRAME_POINTER, /* No CFI says so, so the result is checked harder. */
    RULE_GO,            /* By frame pointer too, and one of 0 is the proper end. */
    RULE_CGO,           /* Likewise, but it leads between the thread's stack and a goroutine's. */
    RULE_OUTERMOST,
    RULE_NONE,      /* The caller cannot be found. */
    RULE_INTRICATE, /* Only libunwind can follow it. */
};

struct unwind_rule {
    enum rule_kind kind;
    struct rule_value sp, fp, ip; /* The caller's. */
};

#endif
