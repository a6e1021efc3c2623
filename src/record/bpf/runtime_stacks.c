#include "record/bpf/runtime_stacks.h"

#include <bpf/bpf.h>
#include <stdlib.h>

#include "runtime/python/splice.h"
#include "util/clock.h"

enum {
    SPLICED_LIMIT = 16 << 20
};

void runtime_stacks_init(struct runtime_stacks *stacks, const struct program *program,
                         struct runtimes *runtimes)
{
    *stacks = (struct runtime_stacks){.program = program,
                                      .runtimes = runtimes,
                                      .memory = must_calloc(1, sizeof *stacks->memory),
                                      .walk.is_late = true};
    table_init(&stacks->placed, 0);
    table_init(&stacks->spliced, sizeof(stack_id));
    learned_stacks_init(&stacks->learned, program->learned_fd);
}

void runtime_stacks_deinit(struct runtime_stacks *stacks)
{
    free(stacks->memory);
    walk_deinit(&stacks->walk);
    table_deinit(&stacks->placed);
    table_deinit(&stacks->spliced);
    buffer_deinit(&stacks->key);
    learned_stacks_deinit(&stacks->learned);
    free(stacks->by_learned_id);
}

void give_plan(struct runtime_stacks *stacks, struct stack_owner owner, uint64_t image)
{
    memory_begin(stacks->memory, owner.pid);
    struct runtime_plan plan = plan_for_runtimes(owner.runtimes, stacks->memory, NULL);
    bpf_map_update_elem(stacks->program->plans_fd, &image, &plan, BPF_ANY);
    stacks->program->control->has_plans = true;
}

void give_plan_of_binary(const struct runtime_stacks *stacks, struct stack_owner owner,
                         const struct mapping_record *record, const struct binary *binary)
{
    struct runtime_plan plan = plan_for_runtimes(owner.runtimes, NULL, binary);
    plan.python.runtime -= record->start;
    plan.python.code_type -= record->start;
    bpf_map_update_elem(stacks->program->plans_fd, &record->binary, &plan, BPF_ANY);
}

static struct slot_stack keep_walked(struct runtime_stacks *stacks, stack_id id)
{
    const struct placed_stack *stack = &stacks->walk.stack;
    struct slice frames = {(const char *)stack->frames, stack->depth * sizeof *stack->frames};
    return (struct slot_stack){id, stack->depth ? table_intern(&stacks->placed, frames) + 1 : 0};
}

struct slot_stack place_walked_stack(struct runtime_stacks *stacks, stack_id stack,
                                     struct slice frames)
{
    struct placed_stack *placed = &stacks->walk.stack;
    const struct walked_frame *walked = (const void *)frames.data;
    placed_stack_set(placed, stacks->runtimes->unwinder->raw, stack);
    for (size_t i = 0; i < placed->depth && i < frames.size / sizeof *walked; i++)
        placed->frames[i].height = (uint32_t)walked[i].height;
    return keep_walked(stacks, stack);
}

struct slot_stack walk_copied_stack(struct runtime_stacks *stacks, struct stack_owner owner,
                                    struct stack_dump *dump, const struct copy_record *record)
{
    struct walk *walk = &stacks->walk;
    struct unwinder *unwinder = stacks->runtimes->unwinder;
    memory_begin(stacks->memory, owner.pid);
    walk_prepare(walk, unwinder, owner.space, dump, stacks->memory);
    walk->delay = record->space ? saturating_subtract(monotonic_time(), record->time) : UINT64_MAX;
    walk->epoch = record->space ? record->epoch : 0;
    walk_with_runtimes(walk, owner.runtimes);
    struct slot_stack stack = keep_walked(stacks, placed_stack_intern(&walk->stack, unwinder->raw));
    struct frame_state leaf;
    if (!record->space || !walk->is_repeatable || !start_frame(dump, &leaf))
        return stack;

    if (walk->has_epoch && !record->has_epoch)
        give_plan(stacks, owner, record->image);
    uint32_t id = teach_stack(
        &stacks->learned, (struct learned_key){record->space, leaf.address, leaf.bases[BASE_SP]},
        walk->witnesses, walk->witness_count);
    RESERVE(stacks->by_learned_id, stacks->learned_capacity, (size_t)id + 1);
    stacks->by_learned_id[id] = stack;
    return stack;
}

void take_python_text(struct runtime_stacks *stacks, const struct python_text_record *record,
                      struct slice object)
{
    python_codes_define(&stacks->runtimes->codes,
                        python_layout_of(record->minor, record->is_free_threaded), record->code,
                        record->first_line, record->head.flags, object);
}

stack_id add_python_entries(struct runtime_stacks *stacks, struct slot_stack native,
                            struct slice entries)
{
    if (!native.placed)
        return native.stack;
    if (table_footprint(&stacks->spliced) > SPLICED_LIMIT)
        table_clear(&stacks->spliced);
    buffer_set(&stacks->key, entries);
    buffer_add(&stacks->key, KEY_OF(native.placed));
    stack_id *known = table_at(&stacks->spliced, buffer_slice(&stacks->key));
    if (*known == EMPTY_STACK) {
        struct placed_stack *stack = &stacks->walk.stack;
        struct slice frames = table_key(&stacks->placed, native.placed - 1);
        stack->depth = frames.size / sizeof *stack->frames;
        RESERVE(stack->frames, stack->capacity, stack->depth);
        memcpy(stack->frames, frames.data, frames.size);
        splice_python_frames(&stacks->runtimes->codes, stack, (const void *)entries.data,
                             entries.size / sizeof(struct python_entry));
        *known = placed_stack_intern(stack, stacks->runtimes->unwinder->raw);
    }
    return *known;
}
