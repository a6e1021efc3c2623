/* The eBPF program of kernel/, set up for one recording, and the reader's side of its maps. */
#ifndef RECORD_BPF_PROGRAM_H
#define RECORD_BPF_PROGRAM_H

#include "record/bpf/hooks.h"

/* It hangs on descriptors alone, so the kernel removes it when this process ends in any way. */
struct program {
    struct loaded_object object;
    struct kernel_hooks hooks;
    int ring_fd, marks_fd, rules_fd, plans_fd, learned_fd;
    size_t cpu_count;
    volatile struct control *control;
    const volatile struct cpu_tally *tallies;
    uint64_t next_space;
};

/* NULL, with the cause and the remedy, if the kernel will not have it. Nothing is attached yet. */
struct program *program_create(const struct record_settings *settings, struct error *error);
void program_destroy(struct program *program);

/*
 * Has a process recorded, with all of its threads and later children; with `starts_at_exec`, from
 * its next exec. Else `next_space` was its image. Returns 0 or an errno: EEXIST if it is marked
 * already, ESRCH if it has ended.
 */
int program_mark(struct program *program, int32_t pid, bool starts_at_exec);

/* The sums over all processors, so far. Its calls include the other events. */
struct cpu_tally program_tally(const struct program *program);

/*
 * How often a tracepoint was skipped, since a task had been preempted inside it on that processor.
 * It may have been any process's. Only valid before hooks_detach.
 */
uint64_t program_misses(const struct program *program);

#endif
