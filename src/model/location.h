/*
 * A location is one frame that stands for an address: the function that really holds it, with the
 * source line of the innermost code that was inlined there.
 */
#ifndef MODEL_LOCATION_H
#define MODEL_LOCATION_H

#include "model/sample.h"

enum {
    NO_LOCATION = TRUNCATED_FRAME
};

/* The location of a stack's leaf. */
frame_id location_of_stack(struct store *store, stack_id id);

/* What a stack tells where the input gives nothing else. It has no ip. */
struct cpu_state state_of_stack(struct store *store, stack_id id);

/* Takes the number off "file:line", if printing it would give the same text again. Else gives 0. */
int32_t take_source_line(struct slice *source);

#endif
