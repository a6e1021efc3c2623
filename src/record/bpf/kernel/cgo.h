/*
 * C code that Go calls runs on the thread's stack, and its callers are on a goroutine's. A walk
 * gets there by its rules. A copy is made when those are lacking, so it must find that stack
 * without them.
 */
#ifndef RECORD_BPF_KERNEL_CGO_H
#define RECORD_BPF_KERNEL_CGO_H

#include "record/bpf/kernel/remembered.h"

enum {
    MAX_SEARCHED_WORDS = 32 << 10,
    MAX_GOROUTINE_DEPTH = 1 << 30,
    SWITCH_SLACK = 64, /* Between the two stack pointers that runtime.asmcgocall saves. */
};

/* The start of Go's runtime.g, which has been the same since Go 1.14. */
struct goroutine {
    uint64_t stack_bottom, stack_top;
    uint64_t others[5];
    uint64_t saved_sp;
};

struct goroutine_search {
    uint64_t next, end; /* The part of the thread's stack that is left to search. */
    uint64_t words[2];
    struct goroutine candidate;
    uint64_t sp, top; /* What was found. */
};

/* runtime.asmcgocall leaves the goroutine and the depth of its stack side by side. */
GLOBAL int try_next_words(struct goroutine_search *search)
{
    if (!search || search->next >= search->end)
        return false;
    bpf_probe_read_user(search->words, sizeof search->words, as_pointer(search->next));
    search->next += WORD_SIZE;
    bool is_depth_first = search->words[0] < search->words[1];
    uint64_t depth = is_depth_first ? search->words[0] : search->words[1];
    uint64_t address = is_depth_first ? search->words[1] : search->words[0];
    struct goroutine *candidate = &search->candidate;
    if (!depth || depth > MAX_GOROUTINE_DEPTH || address <= MAX_GOROUTINE_DEPTH ||
        (depth | address) % WORD_SIZE ||
        bpf_probe_read_user(candidate, sizeof *candidate, as_pointer(address)))
        return true;
    uint64_t sp = candidate->stack_top - depth;
    if (sp < candidate->stack_bottom || sp - candidate->saved_sp + SWITCH_SLACK > 2 * SWITCH_SLACK)
        return true;
    search->sp = sp - SWITCH_SLACK < candidate->stack_bottom ? sp : sp - SWITCH_SLACK;
    search->top = candidate->stack_top;
    return false;
}

static long try_words(uint32_t round, struct goroutine_search *const *search)
{
    (void)round;
    return !try_next_words(*search);
}

/* Until the reader has seen all of a process's mappings, it cannot have said that one is Go. */
static __always_inline bool may_have_go(void)
{
    const struct control *control = the_control();
    if (!control || !control->has_go)
        return false;
    const struct process_mark *mark = mark_of(bpf_get_current_task_btf());
    return !mark || bpf_ringbuf_query(&ring, BPF_RB_CONS_POS) < mark->mapped_position ||
           control->may_have_go[opaque(mark->image) % GO_IMAGE_SLOTS];
}

static __always_inline bool find_goroutine(struct goroutine_search *search)
{
    search->top = 0;
    if (may_have_go())
        bpf_loop(MAX_SEARCHED_WORDS, try_words, &search, 0);
    return search->top;
}

#endif
