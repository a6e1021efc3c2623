/*
 * What a machine instruction does to the flow of control, and to the few registers that unwinding
 * needs. Capstone decodes it, for the host's processor only. Any thread may call these.
 */
#ifndef STACK_CODE_INSTRUCTION_H
#define STACK_CODE_INSTRUCTION_H

#include "stack/binary/elf_file.h"

enum flow {
    FLOW_NEXT,
    FLOW_BRANCH, /* To the target, or to the next. */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN, /* To the address in TRACKED_LINK, after the effects. */
    FLOW_STOP,
};

enum tracked_register {
    TRACKED_SP,
    TRACKED_FP,
    TRACKED_LINK, /* On x86-64, only `ret` sets it. */
    TRACKED_R10,  /* gcc keeps the caller's stack pointer in either, where it realigns a frame. */
    TRACKED_R13,
    TRACKED_COUNT,
};

struct register_effect {
    enum {
        SETS_SUM,    /* subject = base + offset */
        SETS_LOADED, /* subject = the word at base + offset */
        SETS_ZERO,   /* These two have no base. */
        SETS_UNKNOWN,
        STORES, /* The word at base + offset = subject */
    } kind;
    enum tracked_register subject, base;
    int64_t offset;
};

struct instruction {
    uint8_t size;
    enum flow flow;
    uint64_t target; /* 0 if it is computed. */
    size_t effect_count;
    struct register_effect effects[2 * TRACKED_COUNT]; /* In their order. */
};

/* Whether Capstone can be loaded. If not, nothing decodes. */
bool can_decode_instructions(void);

/* False if the file has no such code there. */
bool decode_instruction(const struct elf_file *file, uint64_t address, struct instruction *decoded);

/* Whether a call ends just before the address. If so, it is put into `call`. */
bool follows_call(const struct elf_file *file, uint64_t address, struct instruction *call);

/* Whether the code from `start` runs on to `address`, by no way but falling through and branching.
 */
bool runs_on_to(const struct elf_file *file, uint64_t start, uint64_t address);

#endif
