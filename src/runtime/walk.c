#include "runtime/walk.h"

#include <stdlib.h>

enum {
    FP_IS_KNOWN = 0,
    FP_IS_LEAFS = 1,
};

void walk_prepare(struct walk *walk, struct unwinder *unwinder, const struct address_space *space,
                  struct stack_dump *dump, struct memory *memory)
{
    walk->unwinder = unwinder;
    walk->space = space;
    walk->dump = dump;
    walk->memory = memory;
}

void walk_deinit(struct walk *walk)
{
    free(walk->stack.frames);
    free(walk->witnesses);
}

bool walk_start(struct walk *walk)
{
    walk->stack.depth = walk->witness_count = 0;
    walk->fp_source = FP_IS_LEAFS;
    walk->is_repeatable = true;
    walk->has_epoch = false;
    return start_frame(walk->dump, &walk->state);
}

void walk_add_frame(struct walk *walk, frame_id frame)
{
    uint32_t height = (uint32_t)(walk->state.bases[BASE_SP] - walk->dump->stack_start);
    placed_stack_add(&walk->stack, (struct placed_frame){frame, height});
}

frame_id walk_own_frame(const struct walk *walk)
{
    uint64_t address = walk->state.address;
    const struct mapping *code = address_space_find(walk->space, address);
    struct raw_frame frame = {RAW_ADDRESS, 0, address};
    if (code)
        frame = (struct raw_frame){RAW_IN_BINARY, code->binary->number,
                                   position_in_binary(code, address)};
    return table_intern(&walk->unwinder->raw->frames, KEY_OF(frame));
}

void walk_add_witness(struct walk *walk, uint64_t address, uint64_t value)
{
    RESERVE(walk->witnesses, walk->witness_capacity, walk->witness_count + 1);
    walk->witnesses[walk->witness_count++] = (struct witness){address, value};
}

bool walk_read(struct walk *walk, uint64_t address, uint64_t *value)
{
    bool ok = dump_word(walk->dump, address, value);
    if (ok)
        walk_add_witness(walk, address, *value);
    walk->is_repeatable &= ok;
    return ok;
}

bool walk_read_fp(struct walk *walk, uint64_t *fp)
{
    uint64_t *own = &walk->state.bases[BASE_FP];
    if (walk->fp_source == FP_IS_LEAFS)
        walk_add_witness(walk, 0, *own);
    else if (walk->fp_source != FP_IS_KNOWN && !walk_read(walk, walk->fp_source, own))
        return false;
    walk->fp_source = FP_IS_KNOWN;
    *fp = *own;
    return true;
}

static bool fetch_witness(void *walk, uint64_t address, uint64_t *value)
{
    return walk_read(walk, address, value);
}

/* Most code keeps other data in the frame pointer, which would tell equal stacks apart. */
enum step walk_follow(struct walk *walk, struct unwind_rule rule)
{
    bool keeps_fp = rule.fp.base == BASE_FP && !rule.fp.offset && !rule.fp.is_stored;
    bool needs_fp = rule.sp.base == BASE_FP || rule.ip.base == BASE_FP ||
                    (rule.fp.base == BASE_FP && !keeps_fp);
    if (needs_fp && !walk_read_fp(walk, &(uint64_t){0}))
        return STEP_UNREADABLE;

    bool is_fp_stored = rule.fp.is_stored;
    rule.fp.is_stored = false;
    const struct stack_dump noting = {.stack = SLICE(""),
                                      .stack_start = walk->dump->stack_start,
                                      .fetch = fetch_witness,
                                      .context = walk};
    enum step step = apply_rule(&rule, &noting, &walk->state);
    if (!keeps_fp)
        walk->fp_source = is_fp_stored ? walk->state.bases[BASE_FP] : FP_IS_KNOWN;
    return step;
}

void placed_stack_set(struct placed_stack *stack, const struct raw_stacks *raw, stack_id id)
{
    struct slice key = table_key(&raw->stacks, id);
    const frame_id *frames = (const void *)key.data;
    stack->depth = 0;
    for (size_t i = 0; i < key.size / sizeof *frames; i++)
        placed_stack_add(stack, (struct placed_frame){frames[i], 0});
}

stack_id placed_stack_intern(const struct placed_stack *stack, struct raw_stacks *raw)
{
    struct buffer key = {0};
    buffer_room(&key, stack->depth * sizeof(frame_id));
    for (size_t i = 0; i < stack->depth; i++)
        buffer_add(&key, KEY_OF(stack->frames[i].frame));
    stack_id id = table_intern(&raw->stacks, buffer_slice(&key));
    buffer_deinit(&key);
    return id;
}
