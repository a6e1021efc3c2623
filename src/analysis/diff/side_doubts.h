/* Gathers the doubts about one side of a comparison, some of which show only beside the other. */
#ifndef ANALYSIS_DIFF_SIDE_DOUBTS_H
#define ANALYSIS_DIFF_SIDE_DOUBTS_H

#include "analysis/diff/pairs.h"

/* Sets all of `doubts`. The gates add their own saturation. */
void find_side_doubts(struct doubts *doubts, const struct diff_job *job, const struct pairs *pairs,
                      enum side_name side);

#endif
