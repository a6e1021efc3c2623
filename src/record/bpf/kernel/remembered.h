/*
 * Stacks that were walked before. A walk is decided by the code that is mapped, a few registers and
 * the words that it reads. All are kept and compared in full, so a stack that matches is the same.
 * Each processor has its own sets, and a program never runs twice at once on one, so nothing locks.
 */
#ifndef RECORD_BPF_KERNEL_REMEMBERED_H
#define RECORD_BPF_KERNEL_REMEMBERED_H

#include "record/bpf/kernel/tasks.h"

enum {
    WORD_SIZE = sizeof(uint64_t),
    WINDOW_SIZE = 16 << 10,
    /* Between words that are read together. It has no room for a page, which might be absent. */
    LARGEST_GAP = STACK_PAGE_SIZE - WORD_SIZE,
    WORDS_IN_GROUP = 4,
    MAX_WORD_GROUPS = 44,
    HINTS_IN_SET = 64,
};

/* The part of the program's memory that was read last. A read costs more than its bytes do. */
struct window {
    uint64_t start;
    uint64_t size;
    char bytes[WINDOW_SIZE + WORD_SIZE]; /* So that any offset below WINDOW_SIZE has a word. */
};

static __always_inline bool window_has(const struct window *window, uint64_t start, uint64_t size)
{
    return start - window->start < window->size && start - window->start + size <= window->size;
}

static __always_inline bool move_window(struct window *window, uint64_t start, uint64_t wanted)
{
    uint64_t size = opaque(wanted);
    bool ok = size <= WINDOW_SIZE &&
              bpf_probe_read_user(window->bytes, (uint32_t)size, as_pointer(start)) == 0;
    window->start = start;
    window->size = ok ? size : 0;
    return ok;
}

/* The window must have it. */
static __always_inline uint64_t word_in(const struct window *window, uint64_t address)
{
    uint64_t offset = opaque(address - window->start) % WINDOW_SIZE;
    return *(const uint64_t *)(const void *)(window->bytes + offset);
}

/* It is compared without a branch for each word. If it has too few, its first is repeated. */
struct word_group {
    uint64_t start; /* Of a read, for this group and the following ones whose `size` is 0. */
    uint64_t size;
    uint16_t offsets[WORDS_IN_GROUP]; /* In that read. */
    uint64_t values[WORDS_IN_GROUP];
};

struct remembered_stack {
    uint64_t space;
    struct leaf_registers leaf;
    uint32_t uses_fp;     /* Else the register holds anything, and is not compared. */
    uint32_t count;       /* Of groups. Above MAX_WORD_GROUPS, it cannot be remembered. */
    uint32_t last_reader; /* The last group that has a size. */
    uint32_t last_filled; /* How many words the last group has. */
    struct word_group groups[MAX_WORD_GROUPS];
};

/* Many stacks share their leaf's registers. The thread's last stack hints at the one to try first.
 */
struct stack_set {
    uint32_t tags[STACKS_IN_SET]; /* 0 where there is none. */
    uint8_t hints[HINTS_IN_SET];
    uint64_t oldest;
    struct remembered_stack stacks[STACKS_IN_SET];
};

ARRAY(struct stack_set, 0, 0) stack_sets SEC(".maps");

/* The high half is a tag, and the low half chooses a set. */
static __always_inline uint64_t hash_of_leaf(uint64_t space, const struct leaf_registers *leaf)
{
    uint64_t hash = mix(mix(mix(0, space), leaf->ip ^ leaf->link), leaf->sp);
    return (hash ^ hash >> 40) | UINT64_C(1) << 63;
}

static __always_inline void add_group(struct remembered_stack *stack, uint64_t start, uint64_t size,
                                      uint16_t offset, uint64_t value)
{
    uint64_t index = opaque(stack->count++);
    if (index >= MAX_WORD_GROUPS)
        return;
    struct word_group *group = &stack->groups[index];
    group->start = start;
    group->size = size;
#pragma unroll
    for (uint32_t i = 0; i < WORDS_IN_GROUP; i++) {
        group->offsets[i] = offset;
        group->values[i] = value;
    }
    stack->last_filled = 1;
}

static __always_inline void remember_word(struct remembered_stack *stack, uint64_t address,
                                          uint64_t value)
{
    uint64_t index = opaque(stack->last_reader);
    if (index >= MAX_WORD_GROUPS)
        return;
    struct word_group *reader = &stack->groups[index];
    uint64_t offset = address - reader->start;
    if (!stack->count || offset > WINDOW_SIZE - WORD_SIZE || offset > reader->size + LARGEST_GAP) {
        stack->last_reader = stack->count;
        add_group(stack, address, WORD_SIZE, 0, value);
        return;
    }
    if (offset + WORD_SIZE > reader->size)
        reader->size = offset + WORD_SIZE;
    uint64_t last = opaque(stack->count - 1);
    uint64_t place = opaque(stack->last_filled++);
    if (place >= WORDS_IN_GROUP) {
        add_group(stack, 0, 0, (uint16_t)offset, value);
    } else if (last < MAX_WORD_GROUPS) {
        stack->groups[last].offsets[place] = (uint16_t)offset;
        stack->groups[last].values[place] = value;
    }
}

/* The window must have the group's read, which is from `start`. */
static __always_inline bool is_in_window(const struct word_group *group, uint64_t start,
                                         const struct window *window)
{
    uint64_t difference = 0;
#pragma unroll
    for (uint32_t i = 0; i < WORDS_IN_GROUP; i++)
        difference |= word_in(window, start + group->offsets[i]) ^ group->values[i];
    return !opaque(difference);
}

GLOBAL int is_current_stack(const struct remembered_stack *stack, struct window *window,
                            const struct leaf_registers *leaf, uint64_t space)
{
    if (!stack || !window || !leaf || stack->space != space || stack->leaf.ip != leaf->ip ||
        stack->leaf.sp != leaf->sp || stack->leaf.link != leaf->link ||
        (stack->uses_fp && stack->leaf.fp != leaf->fp))
        return false;
    uint64_t start = 0;
#pragma nounroll
    for (uint32_t i = 0; i < MAX_WORD_GROUPS && i < stack->count; i++) {
        const struct word_group *group = &stack->groups[i];
        if (group->size) {
            start = group->start;
            if (!window_has(window, start, group->size) && !move_window(window, start, group->size))
                return false;
        }
        if (!is_in_window(group, start, window))
            return false;
    }
    return true;
}

/* Its place in the set, or STACKS_IN_SET. */
static __always_inline uint32_t find_in_set(const struct stack_set *set, uint32_t first,
                                            struct window *window,
                                            const struct leaf_registers *leaf, uint64_t space,
                                            uint32_t tag)
{
#pragma nounroll
    for (uint32_t i = 0; i < STACKS_IN_SET; i++) {
        uint64_t way = opaque(first + i) % STACKS_IN_SET;
        if (set->tags[way] == tag && is_current_stack(&set->stacks[way], window, leaf, space))
            return (uint32_t)way;
    }
    return STACKS_IN_SET;
}

#endif
