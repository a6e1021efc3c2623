/*
 * A place is one frame that stands for an address: the function that really holds it, with the
 * source line of the innermost code that was inlined there.
 */
#ifndef MODEL_IP_FRAME_H
#define MODEL_IP_FRAME_H

#include "model/event.h"

enum {
    NO_PLACE = TRUNCATED_FRAME
};

/* The place of a stack's leaf. */
frame_id place_of_stack(struct store *store, stack_id id);

/* What a stack tells where the input gives nothing else. It has no ip. */
struct cpu_state state_of_stack(struct store *store, stack_id id);

/* Takes the number off "file:line", if printing it would give the same text again. Else gives 0. */
int32_t take_source_line(struct slice *source);

#endif
