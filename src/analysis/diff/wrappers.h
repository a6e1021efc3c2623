/*
 * Finds the function of the user's that a changed stack is put down to. That is its innermost, but
 * for shared wrappers: those through which the same calls are made for other callers, unchanged.
 */
#ifndef ANALYSIS_DIFF_WRAPPERS_H
#define ANALYSIS_DIFF_WRAPPERS_H

#include "model/store.h"
#include "util/id_set.h"

struct wrappers {
    const struct store *store; /* Its frames have their layers in their flags. */
    struct table heads;        /* The changed stacks' functions, as a tree from the root; */
    struct table tails;        /* and as one from the leaf. */
    struct id_set shared;      /* Of frames. */
    frame_id *functions;       /* Of the last stack, innermost first. */
    size_t count, capacity;
};

void wrappers_init(struct wrappers *wrappers, const struct store *store);
void wrappers_deinit(struct wrappers *wrappers);

/* Give all stacks that changed, then those that did not, and then ask. */
void wrappers_add_changed(struct wrappers *wrappers, stack_id stack);
void wrappers_add_steady(struct wrappers *wrappers, stack_id stack);

/* The stack's named functions of the user's, from that one outwards. Valid until the next call. */
struct stack without_wrappers(struct wrappers *wrappers, stack_id stack);

#endif
