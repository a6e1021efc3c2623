/* Applies an unwind rule to a stack dump. record/bpf/kernel/walk.h must give the same results. */
#ifndef STACK_UNWIND_RULE_H
#define STACK_UNWIND_RULE_H

#include "stack/unwind/address_space.h"
#include "stack/unwind/arch.h"
#include "stack/unwind/rule_data.h"

/* A thread's user registers and the top of its stack, as perf records them. */
struct stack_dump {
    struct slice registers; /* One uint64_t for each bit of the mask. */
    uint64_t register_mask;
    struct slice stack;
    uint64_t thread_pointer; /* 0 if it is not known. */
    uint64_t stack_start;    /* Set by start_frame. */
    bool is_full;            /* `stack` has all the room that was asked for, so more may follow. */
    /* For a thread that stands still, this reads what `stack` lacks. May be NULL. */
    bool (*fetch)(void *context, uint64_t address, uint64_t *value);
    void *context;
};

bool dump_register(const struct stack_dump *dump, int number, uint64_t *value);

static inline bool dump_word(const struct stack_dump *dump, uint64_t address, uint64_t *value)
{
    uint64_t offset = address - dump->stack_start;
    if (offset >= dump->stack.size || dump->stack.size - offset < sizeof *value)
        return dump->fetch && dump->fetch(dump->context, address, value);
    memcpy(value, dump->stack.data + offset, sizeof *value);
    return true;
}

/* The few registers that nearly all frames need. A register that is not known is 0. */
struct frame_state {
    uint64_t address; /* The next instruction in the first frame; in callers, inside the call. */
    uint64_t bases[BASE_COUNT];
    bool is_first; /* Or was interrupted by a signal: its address is exact. */
};

/* False if the dump lacks the registers. */
bool start_frame(struct stack_dump *dump, struct frame_state *state);

enum step {
    STEP_TAKEN,
    STEP_AT_ROOT,
    STEP_STUCK,
    STEP_UNREADABLE,
};

/* What a step has found. */
struct caller {
    uint64_t ip, sp, fp;
    uint64_t ip_slot; /* Where `ip` was stored; 0 if it was in a register. */
    bool was_interrupted;
    bool is_on_other_stack;
};

/* Makes `state` the caller's, if that is further up the stack or on another one. */
static inline enum step enter_caller(struct frame_state *state, const struct stack_dump *dump,
                                     struct caller caller)
{
    uint64_t ip = caller.ip & host_arch.code_address_mask;
    uint64_t own_sp = state->bases[BASE_SP];
    bool left_signal_stack = caller.was_interrupted && caller.sp < dump->stack_start;
    bool moves_up =
        state->is_first ? caller.sp >= own_sp : caller.sp > own_sp && caller.ip_slot >= own_sp;
    if (ip == 0 || !(moves_up || left_signal_stack || caller.is_on_other_stack))
        return STEP_STUCK;
    *state = (struct frame_state){
        ip - !caller.was_interrupted, {caller.sp, caller.fp, ip, 0}, caller.was_interrupted};
    return STEP_TAKEN;
}

static inline uint64_t address_of_value(struct rule_value value, const struct frame_state *state)
{
    return state->bases[value.base] + (uint64_t)(int64_t)value.offset;
}

static inline bool evaluate(struct rule_value value, const struct frame_state *state,
                            const struct stack_dump *dump, uint64_t *result)
{
    *result = address_of_value(value, state);
    return !value.is_stored || dump_word(dump, *result, result);
}

static inline enum step apply_rule(const struct unwind_rule *rule, const struct stack_dump *dump,
                                   struct frame_state *state)
{
    if (rule->kind > RULE_SIGNAL) {
        uint64_t fp = state->bases[BASE_FP];
        if (rule->kind == RULE_OUTERMOST ||
            ((rule->kind == RULE_GO || rule->kind == RULE_CGO) && fp == 0))
            return STEP_AT_ROOT;
        if (rule->kind > RULE_CGO || fp % sizeof fp ||
            (fp < state->bases[BASE_SP] && rule->kind != RULE_CGO))
            return STEP_STUCK;
    }

    struct caller caller = {.was_interrupted = rule->kind == RULE_SIGNAL,
                            .is_on_other_stack = rule->kind == RULE_CGO};
    if (!evaluate(rule->sp, state, dump, &caller.sp))
        return STEP_UNREADABLE;
    state->bases[BASE_CALLER_SP] = caller.sp;
    if (!evaluate(rule->ip, state, dump, &caller.ip))
        return STEP_UNREADABLE;
    caller.ip_slot = rule->ip.is_stored ? address_of_value(rule->ip, state) : 0;
    /* It matters only if a caller uses it. */
    if (!evaluate(rule->fp, state, dump, &caller.fp))
        caller.fp = 0;
    return enter_caller(state, dump, caller);
}

/* The rule of all code that a program has compiled itself. */
extern const struct unwind_rule frame_pointer_rule;

/* Why a walk has ended: the last step was by a rule of this kind, from or to `state`. */
enum cut_cause cause_of_end(enum step last, enum rule_kind kind, const struct frame_state *state,
                            const struct stack_dump *dump);

#endif
