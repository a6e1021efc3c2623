#include "stack/code/capstone.h"

#if defined(__x86_64__)

#include <elf.h>

enum {
    WORD = 8
};

static enum tracked_register tracked(unsigned name)
{
    if (name == X86_REG_RSP || name == X86_REG_ESP || name == X86_REG_SP || name == X86_REG_SPL)
        return TRACKED_SP;
    if (name == X86_REG_RBP || name == X86_REG_EBP || name == X86_REG_BP || name == X86_REG_BPL)
        return TRACKED_FP;
    if (name == X86_REG_R10 || name == X86_REG_R10D || name == X86_REG_R10W || name == X86_REG_R10B)
        return TRACKED_R10;
    if (name == X86_REG_R13 || name == X86_REG_R13D || name == X86_REG_R13W || name == X86_REG_R13B)
        return TRACKED_R13;
    return TRACKED_COUNT;
}

static enum tracked_register whole_register(const cs_x86_op *operand)
{
    return operand->type == X86_OP_REG && operand->size == WORD ? tracked(operand->reg)
                                                                : TRACKED_COUNT;
}

/* Of an operand such as 16(%rsp). */
static enum tracked_register base_register(const cs_x86_op *operand)
{
    bool is_plain = operand->type == X86_OP_MEM && operand->mem.index == X86_REG_INVALID &&
                    operand->mem.segment == X86_REG_INVALID;
    return is_plain ? tracked(operand->mem.base) : TRACKED_COUNT;
}

static bool move_sp(struct instruction *out, int64_t distance)
{
    return add_effect(out, (struct register_effect){SETS_SUM, TRACKED_SP, TRACKED_SP, distance});
}

static bool pop(struct instruction *out, enum tracked_register subject)
{
    add_effect(out, (struct register_effect){SETS_LOADED, subject, TRACKED_SP, 0});
    return subject == TRACKED_SP || move_sp(out, WORD);
}

static bool describe_move(const cs_x86_op *to, const cs_x86_op *from, struct instruction *out)
{
    struct register_effect effect = {SETS_SUM, whole_register(to), whole_register(from), 0};
    if (from->type == X86_OP_MEM)
        effect = (struct register_effect){SETS_LOADED, whole_register(to), base_register(from),
                                          from->mem.disp};
    else if (to->type == X86_OP_MEM)
        effect =
            (struct register_effect){STORES, whole_register(from), base_register(to), to->mem.disp};
    return effect.subject != TRACKED_COUNT && effect.base != TRACKED_COUNT &&
           add_effect(out, effect);
}

static bool describe_effects(const cs_insn *decoded, struct instruction *out)
{
    const cs_x86_op *first = &decoded->detail->x86.operands[0];
    const cs_x86_op *second = first + 1;
    enum tracked_register subject = whole_register(first);
    switch (decoded->id) {
    case X86_INS_PUSH:
        move_sp(out, -WORD);
        return add_effect(out, (struct register_effect){STORES, subject, TRACKED_SP, 0});
    case X86_INS_POP:
        return pop(out, subject);
    case X86_INS_LEAVE:
        add_effect(out, (struct register_effect){SETS_SUM, TRACKED_SP, TRACKED_FP, 0});
        return pop(out, TRACKED_FP);
    case X86_INS_ADD:
    case X86_INS_SUB:
        return subject != TRACKED_COUNT && second->type == X86_OP_IMM &&
               add_effect(out, (struct register_effect){SETS_SUM, subject, subject,
                                                        decoded->id == X86_INS_ADD ? second->imm
                                                                                   : -second->imm});
    case X86_INS_LEA:
        return subject != TRACKED_COUNT && base_register(second) != TRACKED_COUNT &&
               add_effect(out, (struct register_effect){SETS_SUM, subject, base_register(second),
                                                        second->mem.disp});
    case X86_INS_MOV:
        return describe_move(first, second, out);
    case X86_INS_XOR:
        return first->type == X86_OP_REG && second->type == X86_OP_REG &&
               first->reg == second->reg && first->size >= sizeof(uint32_t) &&
               add_effect(out, (struct register_effect){SETS_ZERO, .subject = tracked(first->reg)});
    case X86_INS_ENTER: /* Capstone does not list what these write. */
    case X86_INS_PUSHFQ:
    case X86_INS_POPFQ:
        return add_effect(out, (struct register_effect){SETS_UNKNOWN, .subject = TRACKED_SP});
    default:
        return decoded->id == X86_INS_SYSCALL;
    }
}

static bool describe(const cs_insn *decoded, struct instruction *out)
{
    const cs_x86 *detail = &decoded->detail->x86;
    bool has_number = detail->op_count && detail->operands[0].type == X86_OP_IMM;
    /* A jump through the GOT leads to another function, which returns in this one's place. */
    bool is_tail_call = decoded->id == X86_INS_JMP && detail->operands[0].type == X86_OP_MEM &&
                        detail->operands[0].mem.base == X86_REG_RIP;
    if (decoded->id == X86_INS_RET || is_tail_call) {
        out->flow = FLOW_RETURN;
        return pop(out, TRACKED_LINK);
    }
    if (decoded->id == X86_INS_HLT || decoded->id == X86_INS_UD2 || decoded->id == X86_INS_INT3 ||
        is_in_group(decoded, CS_GRP_RET))
        out->flow = FLOW_STOP;
    else if (decoded->id == X86_INS_CALL)
        out->flow = FLOW_CALL;
    else if (decoded->id == X86_INS_JMP)
        out->flow = FLOW_JUMP;
    else if (is_in_group(decoded, CS_GRP_JUMP))
        out->flow = FLOW_BRANCH;
    else
        return describe_effects(decoded, out);
    out->target = has_number ? (uint64_t)detail->operands[0].imm : 0;
    return true;
}

const struct instruction_set host_instruction_set = {
    EM_X86_64, CS_ARCH_X86, CS_MODE_64, .shortest_call = 2, .longest_call = 7, tracked, describe};

#endif
