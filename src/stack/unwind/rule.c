#include "stack/unwind/rule.h"

#include "util/number.h"

enum {
    LARGEST_DUMP = 62 << 10, /* With the rest of its sample, this nearly fills a record. */
    LARGEST_FRAME = 8 << 20,
};

bool dump_register(const struct stack_dump *dump, int number, uint64_t *value)
{
    if (number < 0 || number >= host_arch.register_count)
        return false;
    uint64_t bit = UINT64_C(1) << host_arch.perf_numbers[number];
    size_t offset = count_bits(dump->register_mask & (bit - 1)) * sizeof *value;
    if (!(dump->register_mask & bit) || offset + sizeof *value > dump->registers.size)
        return false;
    memcpy(value, dump->registers.data + offset, sizeof *value);
    return true;
}

bool start_frame(struct stack_dump *dump, struct frame_state *state)
{
    *state = (struct frame_state){.is_first = true};
    dump_register(dump, host_arch.fp, &state->bases[BASE_FP]);
    dump_register(dump, host_arch.link, &state->bases[BASE_LINK]);
    if (!dump_register(dump, host_arch.ip, &state->address) ||
        !dump_register(dump, host_arch.sp, &state->bases[BASE_SP]))
        return false;
    dump->stack_start = state->bases[BASE_SP];
    return true;
}

const struct unwind_rule frame_pointer_rule = {RULE_FRAME_POINTER,
                                               {2 * sizeof(uint64_t), BASE_FP, false},
                                               {0, BASE_FP, true},
                                               {sizeof(uint64_t), BASE_FP, true}};

enum cut_cause cause_of_end(enum step last, enum rule_kind kind, const struct frame_state *state,
                            const struct stack_dump *dump)
{
    if (last == STEP_AT_ROOT)
        return NOT_CUT;
    if (last != STEP_UNREADABLE)
        return kind == RULE_NONE || kind == RULE_INFERRED ? CUT_NO_RULE : CUT_BAD_CALLER;
    if (kind == RULE_CGO)
        return CUT_CGO;
    if (kind == RULE_FRAME_POINTER && state->bases[BASE_FP] - state->bases[BASE_SP] > LARGEST_FRAME)
        return CUT_BAD_CALLER;
    if (!dump->is_full || state->bases[BASE_SP] - dump->stack_start > dump->stack.size)
        return CUT_UNREADABLE;
    return dump->stack.size < LARGEST_DUMP ? CUT_BY_DUMP : CUT_BY_LARGEST_DUMP;
}
