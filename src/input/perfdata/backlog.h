/*
 * Lets unwinding go on while other threads read what the frames' names need: the kernel's symbols,
 * or packed DWARF. Events wait here meanwhile, and then get their stacks and are passed on in
 * order. So the sink and health are told the same, however long the wait was.
 */
#ifndef INPUT_PERFDATA_BACKLOG_H
#define INPUT_PERFDATA_BACKLOG_H

#include "input/deferred.h"
#include "input/perfdata/sample_stack.h"

struct backlog {
    struct unwinder *unwinder;
    struct deferrals *next;
    bool may_hold;
    bool has_met_kernel;
    struct held_event *first, *last;
    struct arena memory;
};

/* Unless it `may_hold`, nothing waits. */
void backlog_init(struct backlog *backlog, struct unwinder *unwinder, struct deferrals *next,
                  bool may_hold);

/*
 * For a sample that has no stack, arguments or state yet. False if it need not wait. Else it is
 * passed on later, with the first two and without its dump.
 */
bool backlog_hold_sample(struct backlog *backlog, const struct sample *sample, enum syscall_abi abi,
                         const struct sample_path *path);

/* Passes it on, now or later. */
void backlog_take_side_band(struct backlog *backlog, const struct side_band *side_band);

/* Passes on all that waits. Call it before anything else asks the unwinder for a stack, and last.
 */
void backlog_flush(struct backlog *backlog);

#endif
