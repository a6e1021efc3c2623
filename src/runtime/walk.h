/* One walk of a thread's stack, frame by frame, for a process that has a runtime. */
#ifndef RUNTIME_WALK_H
#define RUNTIME_WALK_H

#include "process/memory.h"
#include "stack/unwind/unwinder.h"

/* A raw frame, and how far its stack pointer is above the leaf's. Heights are 0 if unknown. */
struct placed_frame {
    frame_id frame;
    uint32_t height;
};

/* A zeroed one is empty. */
struct placed_stack {
    struct placed_frame *frames; /* Leaf first. The last may be the truncation. */
    size_t depth, capacity;
};

/* A word of the process's memory that a walk has depended on. */
struct witness {
    uint64_t address; /* 0 stands for the leaf's frame pointer. */
    uint64_t value;
};

struct walk {
    struct unwinder *unwinder; /* Its stacks are raw. */
    const struct address_space *space;
    struct stack_dump *dump;
    struct memory *memory;

    /* A recorder that does not stop the thread sets these. */
    bool is_late;   /* The thread has run on, so that only the dump is as it was. */
    uint64_t delay; /* If so, for how many nanoseconds; */
    uint64_t epoch; /* and the count of unloaded classes at the time of the dump. */

    bool has_epoch; /* It has been looked at in this walk. */
    struct frame_state state;
    uint64_t fp_source; /* Where the frame pointer is stored, until a rule needs it. */
    struct placed_stack stack;

    /*
     * In the order of their reading. If `is_repeatable`, the same leaf with the same witnesses is
     * the same stack.
     */
    struct witness *witnesses;
    size_t witness_count, witness_capacity;
    bool is_repeatable;
};

/* For a zeroed walk, or one that has been used. */
void walk_prepare(struct walk *walk, struct unwinder *unwinder, const struct address_space *space,
                  struct stack_dump *dump, struct memory *memory);
void walk_deinit(struct walk *walk);

/* False if the dump lacks the registers. */
bool walk_start(struct walk *walk);

/* Adds a frame at the place where the walk stands. */
void walk_add_frame(struct walk *walk, frame_id frame);

/* The native frame there. */
frame_id walk_own_frame(const struct walk *walk);

/* These read the dump, and note a witness. */
bool walk_read(struct walk *walk, uint64_t address, uint64_t *value);
bool walk_read_fp(struct walk *walk, uint64_t *fp);

void walk_add_witness(struct walk *walk, uint64_t address, uint64_t value);

/* Goes to the caller. */
enum step walk_follow(struct walk *walk, struct unwind_rule rule);

static inline void placed_stack_add(struct placed_stack *stack, struct placed_frame frame)
{
    RESERVE(stack->frames, stack->capacity, stack->depth + 1);
    stack->frames[stack->depth++] = frame;
}

/* Sets `stack` to a raw one, without heights. */
void placed_stack_set(struct placed_stack *stack, const struct raw_stacks *raw, stack_id id);

stack_id placed_stack_intern(const struct placed_stack *stack, struct raw_stacks *raw);

#endif
