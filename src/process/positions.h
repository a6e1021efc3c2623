/* Follows the positions of descriptors through the calls that move them. */
#ifndef PROCESS_POSITIONS_H
#define PROCESS_POSITIONS_H

#include "process/descriptors.h"

/* For each call that has its arguments, once its descriptors are named. */
void positions_enter(struct descriptors *descriptors, const struct fd_table *table,
                     struct call *call);

/* Fills in the call's `position`. */
void positions_finish(struct descriptors *descriptors, struct call *call);

#endif
