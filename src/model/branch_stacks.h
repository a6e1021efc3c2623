/*
 * Numbers the distinct branch stacks. Nearly all can be distinct, so only the latest 32 MB of them
 * are remembered, and one that comes back after that gets a second number.
 */
#ifndef MODEL_BRANCH_STACKS_H
#define MODEL_BRANCH_STACKS_H

#include "model/sample.h"

struct branch_stacks {
    struct table remembered;
    int64_t forgotten_count;
};

struct branch_stack {
    int64_t id; /* From 1; and 0 for no branches. */
    const struct branch *branches;
    size_t new_count; /* 0 unless this is the first time that the id is given. */
};

void branch_stacks_init(struct branch_stacks *stacks);
void branch_stacks_deinit(struct branch_stacks *stacks);

/* `branches` is as in struct cpu_state. The result borrows it. */
struct branch_stack branch_stacks_add(struct branch_stacks *stacks, struct slice branches);

#endif
