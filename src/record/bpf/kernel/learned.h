/*
 * Stacks that only the reader can walk, and has walked before. It gives the words that each one
 * depends on, as a tree of runs: where a word differs, its value leads to another run or to none.
 */
#ifndef RECORD_BPF_KERNEL_LEARNED_H
#define RECORD_BPF_KERNEL_LEARNED_H

#include "record/bpf/kernel/walk.h"

enum {
    NEAR_STACK = 1 << 20 /* Words further from the leaf lie alone, so nothing is read ahead. */
};

struct {
    __uint(type, BPF_MAP_TYPE_HASH);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, MAX_LEARNED_RUNS);
    __type(key, struct learned_key);
    __type(value, struct learned_run);
} learned SEC(".maps");

/* Leaves it in `walk->word`. */
GLOBAL int read_witness(struct kernel_walk *walk, uint64_t address)
{
    if (!walk)
        return false;
    walk->word = walk->leaf.fp;
    if (address - walk->leaf.sp >= NEAR_STACK)
        return !address || bpf_probe_read_user(&walk->word, WORD_SIZE, as_pointer(address)) == 0;
    return read_ahead(walk, address);
}

/* Returns whether to go on. At the end, `learned_stack` is set if there is one. */
GLOBAL int follow_run(struct kernel_walk *walk)
{
    if (!walk)
        return false;
    struct learned_key key = walk->next_run;
    const struct learned_run *run = bpf_map_lookup_elem(&learned, &key);
    if (!run)
        return false;
    walk->next_run = (struct learned_key){0, run->id, 0};
#pragma nounroll
    for (uint32_t i = 0; i < WORDS_IN_RUN && i < run->count; i++) {
        uint64_t address = run->words[i].address;
        /* Most words are in the window, and a call for each would cost more than reading it. */
        if (window_has(&walk->window, address, WORD_SIZE))
            walk->word = word_in(&walk->window, address);
        else if (!read_witness(walk, address))
            return false;
        if (walk->word != run->words[i].value) {
            walk->next_run = (struct learned_key){0, place_in_run(run->id, i), walk->word};
            return true;
        }
    }
    walk->learned_stack = run->is_last ? run->id : 0;
    return !run->is_last;
}

static long next_run(uint32_t round, struct kernel_walk *const *walk)
{
    (void)round;
    return !follow_run(*walk);
}

/* The id of its last run, or 0. Needs the walk's `leaf`. */
static __always_inline uint32_t find_learned_stack(struct kernel_walk *walk, uint64_t space)
{
    walk->next_run = (struct learned_key){space, walk->leaf.ip, walk->leaf.sp};
    walk->learned_stack = 0;
    walk->window.size = 0;
    struct kernel_walk *context = walk;
    bpf_loop(MAX_LEARNED_WORDS, next_run, &context, 0);
    return walk->learned_stack;
}

#endif
