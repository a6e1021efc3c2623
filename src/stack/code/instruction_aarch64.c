#include "stack/code/capstone.h"

#if defined(__aarch64__)

#include <elf.h>

#include "util/byte_cursor.h"

enum {
    WORD = 8,
    INSTRUCTION_SIZE = 4,
    MAX_STEPS_TO_CONSTANT = 16,
};

static enum tracked_register whole_register(unsigned name)
{
    return name == ARM64_REG_SP    ? TRACKED_SP
           : name == ARM64_REG_X29 ? TRACKED_FP
           : name == ARM64_REG_X30 ? TRACKED_LINK
                                   : TRACKED_COUNT;
}

static enum tracked_register tracked(unsigned name)
{
    return name == ARM64_REG_WSP   ? TRACKED_SP
           : name == ARM64_REG_W29 ? TRACKED_FP
           : name == ARM64_REG_W30 ? TRACKED_LINK
                                   : whole_register(name);
}

static enum tracked_register register_in(const cs_arm64_op *operand)
{
    return operand->type == ARM64_OP_REG ? whole_register(operand->reg) : TRACKED_COUNT;
}

/* A load or a store of one or two registers, which may move its base before or after. */
static bool describe_access(const cs_arm64 *detail, size_t count, bool is_load,
                            struct instruction *out)
{
    const cs_arm64_op *place = &detail->operands[count];
    enum tracked_register base =
        place->type == ARM64_OP_MEM ? whole_register(place->mem.base) : TRACKED_COUNT;
    if (base == TRACKED_COUNT || place->mem.index != ARM64_REG_INVALID)
        return false;
    for (size_t i = 0; i < count; i++) {
        enum tracked_register subject = register_in(&detail->operands[i]);
        if (is_load && (subject == base || subject != tracked(detail->operands[i].reg)))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        add_effect(out, (struct register_effect){is_load ? SETS_LOADED : STORES,
                                                 register_in(&detail->operands[i]), base,
                                                 place->mem.disp + (int64_t)i * WORD});
    int64_t distance = detail->op_count > count + 1 ? place[1].imm : place->mem.disp;
    return !detail->writeback ||
           add_effect(out, (struct register_effect){SETS_SUM, base, base, distance});
}

static bool describe_sum(const cs_insn *decoded, struct instruction *out)
{
    const cs_arm64_op *operands = decoded->detail->arm64.operands;
    struct register_effect effect = {SETS_SUM, register_in(&operands[0]), register_in(&operands[1]),
                                     0};
    bool is_move = decoded->id == ARM64_INS_MOV || decoded->id == ARM64_INS_MOVZ;
    if (is_move && (operands[1].type == ARM64_OP_IMM ? operands[1].imm == 0
                                                     : operands[1].reg == ARM64_REG_XZR))
        return add_effect(out,
                          (struct register_effect){SETS_ZERO, .subject = tracked(operands[0].reg)});
    if (effect.subject == TRACKED_COUNT || effect.base == TRACKED_COUNT ||
        (!is_move && operands[2].type != ARM64_OP_IMM))
        return false;
    if (!is_move)
        effect.offset = operands[2].imm << operands[2].shift.value;
    effect.offset *= decoded->id == ARM64_INS_SUB ? -1 : 1;
    return add_effect(out, effect);
}

static bool describe_effects(const cs_insn *decoded, struct instruction *out)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    switch (decoded->id) {
    case ARM64_INS_LDP:
    case ARM64_INS_STP:
        return describe_access(detail, 2, decoded->id == ARM64_INS_LDP, out);
    case ARM64_INS_LDR:
    case ARM64_INS_LDUR:
        return describe_access(detail, 1, true, out);
    case ARM64_INS_STR:
    case ARM64_INS_STUR:
        return describe_access(detail, 1, false, out);
    case ARM64_INS_ADD:
    case ARM64_INS_SUB:
    case ARM64_INS_MOV:
    case ARM64_INS_MOVZ:
        return describe_sum(decoded, out);
    default: {
        /* Hints sign and check the link register, whose signature is masked off anyway. */
        uint32_t code;
        memcpy(&code, decoded->bytes, sizeof code);
        return (code & 0xfffff01f) == 0xd503201f || decoded->id == ARM64_INS_SVC;
    }
    }
}

static bool describe(const cs_insn *decoded, struct instruction *out)
{
    const cs_arm64 *detail = &decoded->detail->arm64;
    bool is_always = detail->cc == ARM64_CC_INVALID || detail->cc == ARM64_CC_AL;
    if (decoded->id == ARM64_INS_RET)
        out->flow = detail->op_count ? FLOW_JUMP : FLOW_RETURN;
    else if (decoded->id == ARM64_INS_BRK || decoded->id == ARM64_INS_HLT)
        out->flow = FLOW_STOP;
    else if (decoded->id == ARM64_INS_BL || decoded->id == ARM64_INS_BLR)
        out->flow = FLOW_CALL;
    else if (decoded->id == ARM64_INS_BR || (decoded->id == ARM64_INS_B && is_always))
        out->flow = FLOW_JUMP;
    else if (is_in_group(decoded, CS_GRP_JUMP))
        out->flow = FLOW_BRANCH;
    else
        return describe_effects(decoded, out);
    if (detail->op_count && detail->operands[detail->op_count - 1].type == ARM64_OP_IMM)
        out->target = (uint64_t)detail->operands[detail->op_count - 1].imm;
    return true;
}

static uint32_t code_at(const struct elf_file *file, uint64_t address)
{
    struct byte_cursor in = bytes_of(elf_file_code_at(file, address));
    return bytes_u32(&in);
}

/* A frame of over 4 KiB is made by "mov x12, #SIZE" and, a little later, "sub sp, sp, x12". */
static bool describe_large_frame(const struct elf_file *file, uint64_t address,
                                 struct instruction *out)
{
    uint32_t code = code_at(file, address);
    bool is_sum = (code & 0xbfe0ffff) == 0x8b2063ff;
    int64_t sign = code >> 30 & 1 ? -1 : 1;
    uint32_t operand = code >> 16 & 0x1f;
    for (uint64_t step = 1; is_sum && step <= MAX_STEPS_TO_CONSTANT; step++) {
        uint32_t earlier = code_at(file, address - step * INSTRUCTION_SIZE);
        if ((earlier & 0x7fe0001f) == (0x52800000 | operand))
            return add_effect(out, (struct register_effect){SETS_SUM, TRACKED_SP, TRACKED_SP,
                                                            sign * (earlier >> 5 & 0xffff)});
        bool is_branch = (earlier & 0x1c000000) == 0x14000000;
        bool may_write_operand = (earlier & 0x1f) == operand;
        if (is_branch || may_write_operand)
            break;
    }
    return false;
}

const struct instruction_set host_instruction_set = {.elf_machine = EM_AARCH64,
                                                     .arch = CS_ARCH_ARM64,
                                                     .mode = CS_MODE_ARM,
                                                     .shortest_call = INSTRUCTION_SIZE,
                                                     .longest_call = INSTRUCTION_SIZE,
                                                     .tracked = tracked,
                                                     .describe = describe,
                                                     .describe_in_context = describe_large_frame};

#endif
