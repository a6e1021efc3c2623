/* Teaches the kernel to know a stack again that only the reader can walk: see kernel/learned.h. */
#ifndef RECORD_BPF_LEARNED_STACKS_H
#define RECORD_BPF_LEARNED_STACKS_H

#include "record/bpf/protocol.h"
#include "runtime/walk.h"

struct learned_stacks {
    int fd;
    struct table runs; /* struct learned_key -> struct learned_run, as the kernel has them. */
    uint32_t last_id;  /* None is used twice, since calls that refer to it may be on their way. */
};

void learned_stacks_init(struct learned_stacks *learned, int fd);
void learned_stacks_deinit(struct learned_stacks *learned);

/* Returns the id by which calls will refer to it; 0 if it is known already, or cannot be taught. */
uint32_t teach_stack(struct learned_stacks *learned, struct learned_key leaf,
                     const struct witness *witnesses, size_t count);

#endif
