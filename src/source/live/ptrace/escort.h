/* Keeps filtered threads working once nothing is recorded, since a filter cannot be removed. */
#ifndef SOURCE_LIVE_PTRACE_ESCORT_H
#define SOURCE_LIVE_PTRACE_ESCORT_H

#include "source/live/target.h"

/* Returns when the target has ended. */
void escort_target(struct target *target);

/* Returns when all have ended. */
void escort_all(void);

/* Whether any is left. */
bool escort_is_needed(void);

#endif
