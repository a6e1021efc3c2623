/*
 * The reader's part in the stacks of processes that have a runtime. The kernel reads Python's
 * frames itself. It cannot step through HotSpot's generated code, so the reader walks a copy.
 */
#ifndef RECORD_BPF_RUNTIME_STACKS_H
#define RECORD_BPF_RUNTIME_STACKS_H

#include "record/bpf/learned_stacks.h"
#include "record/bpf/program.h"
#include "runtime/runtimes.h"

/* The process that a record is of. */
struct stack_owner {
    int32_t pid;
    const struct address_space *space;
    const struct process_runtimes *runtimes; /* Or NULL. */
};

struct slot_stack {
    stack_id stack;
    uint32_t placed; /* If its process has a runtime, 1 + its id in `placed`. */
};

struct runtime_stacks {
    const struct program *program;
    struct runtimes *runtimes;
    struct memory *memory;
    struct walk walk;
    struct table placed;  /* Of struct placed_frame[] */
    struct table spliced; /* A Python stack's entries and its `placed` -> stack_id */
    struct buffer key;
    struct learned_stacks learned;
    struct slot_stack *by_learned_id;
    size_t learned_capacity;
};

void runtime_stacks_init(struct runtime_stacks *stacks, const struct program *program,
                         struct runtimes *runtimes);
void runtime_stacks_deinit(struct runtime_stacks *stacks);

/* Tells the kernel of the owner's runtimes, for all processes of that image. */
void give_plan(struct runtime_stacks *stacks, struct stack_owner owner, uint64_t image);

/*
 * For a mapping of a runtime's binary. The kernel then makes the plan itself for the next process
 * that maps it, which would otherwise be ahead of the reader.
 */
void give_plan_of_binary(const struct runtime_stacks *stacks, struct stack_owner owner,
                         const struct mapping_record *record, const struct binary *binary);

/* Adds the heights of the kernel's frames to the stack that was made from them. */
struct slot_stack place_walked_stack(struct runtime_stacks *stacks, stack_id stack,
                                     struct slice frames);

/* If the kernel asks for that, it is also taught the stack. */
struct slot_stack walk_copied_stack(struct runtime_stacks *stacks, struct stack_owner owner,
                                    struct stack_dump *dump, const struct copy_record *record);

void take_python_text(struct runtime_stacks *stacks, const struct python_text_record *record,
                      struct slice object);

stack_id add_python_entries(struct runtime_stacks *stacks, struct slot_stack native,
                            struct slice entries);

#endif
