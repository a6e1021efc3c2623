/* Finds the runtimes that recorded processes have loaded, and unwinds their stacks with them. */
#ifndef RUNTIME_RUNTIMES_H
#define RUNTIME_RUNTIMES_H

#include "runtime/python/codes.h"
#include "runtime/runtime.h"

struct runtimes {
    struct unwinder *unwinder; /* Its stacks are raw. */
    struct python_codes codes;
    uint8_t *rows; /* By the number of a binary: 0 until it is examined, then 1 + its row. */
    size_t row_capacity;
    struct table processes; /* pid -> struct process_runtimes */
};

void runtimes_init(struct runtimes *runtimes, struct unwinder *unwinder);
void runtimes_deinit(struct runtimes *runtimes);

bool is_runtime_binary(struct runtimes *runtimes, struct binary *binary);

/* NULL if the process has none. Valid until the next call. */
struct process_runtimes *runtimes_of_process(struct runtimes *runtimes, int32_t pid,
                                             const struct address_space *space);

/* Call it when a process has ended, or runs another program. */
void runtimes_forget(struct runtimes *runtimes, int32_t pid);

/* For all of the process's runtimes, or if `only` is set, for the one in that binary. */
struct runtime_plan plan_for_runtimes(const struct process_runtimes *process, struct memory *memory,
                                      const struct binary *only);

/* Fills the walk's stack. A late walk keeps an evaluator's frames, since its heap has changed. */
void walk_with_runtimes(struct walk *walk, const struct process_runtimes *process);

#endif
