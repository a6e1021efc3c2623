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
    WINDOW_SIZE = 4096, /* Two words in a window are then on all of its pages. */
    MAX_REMEMBERED_WORDS = 160,
    WORDS_IN_ROUND = 8, /* Of a loop that compares. A round costs more than a word does. */
    HINTS_IN_SET = 64,
};

/* The part of the program's memory that was read last. A read costs more than its bytes do. */
struct window {
    uint64_t start;
    uint64_t size;
    char bytes[WINDOW_SIZE];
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
    uint64_t offset = opaque(address - window->start);
    return offset <= WINDOW_SIZE - WORD_SIZE
               ? *(const uint64_t *)(const void *)(window->bytes + offset)
               : 0;
}

struct stack_word {
    uint64_t address : 52;
    uint64_t more : 12; /* Bytes after it that hold later words, to be read along. */
    uint64_t value;
};

struct remembered_stack {
    uint64_t space;
    struct leaf_registers leaf;
    uint32_t uses_fp;     /* Else the register holds anything, and is not compared. */
    uint32_t count;       /* From MAX_REMEMBERED_WORDS on, it cannot be remembered. */
    uint64_t last_reader; /* The last word that takes others along. */
    struct stack_word words[MAX_REMEMBERED_WORDS];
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

static __always_inline void remember_word(struct remembered_stack *stack, uint64_t address,
                                          uint64_t value)
{
    uint64_t index = opaque(stack->count++);
    uint64_t reader = opaque(stack->last_reader);
    if (index >= MAX_REMEMBERED_WORDS || reader >= MAX_REMEMBERED_WORDS)
        return;
    stack->words[index] = (struct stack_word){address & ((UINT64_C(1) << 52) - 1), 0, value};
    uint64_t distance = address - stack->words[reader].address;
    if (stack->words[index].address != address)
        stack->count = MAX_REMEMBERED_WORDS + 1;
    else if (distance > WINDOW_SIZE - WORD_SIZE)
        stack->last_reader = index;
    else if (distance > stack->words[reader].more)
        stack->words[reader].more = distance & (WINDOW_SIZE - 1);
}

struct comparison_of_words {
    struct window *window;
    const struct remembered_stack *stack;
    uint64_t are_equal;
};

static __always_inline bool is_in_memory(const struct stack_word *word, struct window *window)
{
    uint64_t size = (uint64_t)word->more + WORD_SIZE;
    return (window_has(window, word->address, size) || move_window(window, word->address, size)) &&
           word_in(window, word->address) == word->value;
}

static long compare_words(uint32_t round, struct comparison_of_words *comparison)
{
    const struct remembered_stack *stack = comparison->stack;
    uint64_t first = opaque(round * WORDS_IN_ROUND);
    if (first > MAX_REMEMBERED_WORDS - WORDS_IN_ROUND)
        return 1;
#pragma unroll
    for (uint32_t i = 0; i < WORDS_IN_ROUND; i++) {
        if (!is_in_memory(&stack->words[first + i], comparison->window))
            return 1;
        if (first + i + 1 == stack->count)
            return comparison->are_equal = true, 1;
    }
    return 0;
}

GLOBAL int is_current_stack(const struct remembered_stack *stack, struct window *window,
                            const struct leaf_registers *leaf, uint64_t space)
{
    if (!stack || !window || !leaf || stack->space != space || stack->leaf.ip != leaf->ip ||
        stack->leaf.sp != leaf->sp || stack->leaf.link != leaf->link ||
        (stack->uses_fp && stack->leaf.fp != leaf->fp))
        return false;
    struct comparison_of_words comparison = {window, stack, stack->count == 0};
    if (stack->count)
        bpf_loop(MAX_REMEMBERED_WORDS / WORDS_IN_ROUND, compare_words, &comparison, 0);
    return comparison.are_equal != 0;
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
