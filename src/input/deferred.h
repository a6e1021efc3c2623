/*
 * Deferred call chains. From Linux 6.19 a sample can hold its kernel frames and a cookie, while
 * its user frames follow in a record of their own. This joins the two, and keeps each thread's
 * events in order meanwhile.
 */
#ifndef INPUT_DEFERRED_H
#define INPUT_DEFERRED_H

#include "model/sample.h"

struct deferrals {
    struct store *store;
    struct sample_sink sink;
    struct table threads; /* tid -> the events that wait */
    size_t waiting;
};

void deferrals_init(struct deferrals *deferrals, struct store *store, struct sample_sink sink);
void deferrals_deinit(struct deferrals *deferrals);

/* These pass it on, now or later. With a cookie other than 0, the stack must be truncated. */
void deferrals_take(struct deferrals *deferrals, const struct sample *sample, uint64_t cookie);
void deferrals_take_side_band(struct deferrals *deferrals, const struct side_band *side_band);

void deferrals_complete(struct deferrals *deferrals, int32_t tid, uint64_t cookie,
                        stack_id user_frames);

/* Passes on all that still waits, with truncated stacks. */
void deferrals_flush(struct deferrals *deferrals);

#endif
