/* What each processor's half of the decoder must give. */
#ifndef STACK_CODE_CAPSTONE_H
#define STACK_CODE_CAPSTONE_H

#include <capstone/capstone.h>

#include "stack/code/instruction.h"

struct instruction_set {
    uint16_t elf_machine;
    cs_arch arch;
    cs_mode mode;
    uint8_t shortest_call, longest_call;
    /* TRACKED_COUNT if the register is no part of a tracked one. */
    enum tracked_register (*tracked)(unsigned name);
    /* Sets the flow. If it returns false, each tracked register that is written becomes unknown. */
    bool (*describe)(const cs_insn *decoded, struct instruction *out);
    /* Sets the effects of one whose operand comes from the code before it, or fails. May be NULL.
     */
    bool (*describe_in_context)(const struct elf_file *file, uint64_t address,
                                struct instruction *out);
};

/* Each instruction_*.c defines it when compiled for its own processor. */
extern const struct instruction_set host_instruction_set;

static inline bool add_effect(struct instruction *instruction, struct register_effect effect)
{
    if (effect.subject != TRACKED_COUNT &&
        instruction->effect_count < COUNT_OF(instruction->effects))
        instruction->effects[instruction->effect_count++] = effect;
    return true;
}

static inline bool is_in_group(const cs_insn *decoded, uint8_t group)
{
    return memchr(decoded->detail->groups, group, decoded->detail->groups_count);
}

#endif
