/* Rounds the fractions of folded lines once for each row, which may stand for many stacks. */
#ifndef ANALYSIS_ROUNDING_H
#define ANALYSIS_ROUNDING_H

#include "analysis/summary.h"

/* For a sample that passes the filter. `parts`, as in struct profile, tell the rows apart. */
uint64_t period_with_carry(struct summary *summary, const struct sample *sample, unsigned parts);

/* Tells health what rounding has moved, if that is over a hundredth of the total. */
void settle_rounding(struct summary *summary);

#endif
