/* Within a pair of stacks, the file and the line of source that a change is at. */
#ifndef ANALYSIS_DIFF_PLACES_H
#define ANALYSIS_DIFF_PLACES_H

#include "analysis/diff/comparison.h"

/* The file that grew most towards the side `to`; or else that side's busiest. */
string_id changed_file(const struct comparison *comparison, uint32_t pair, enum side_name to);

/*
 * Likewise the line of a function, for the calls on one file. `function` is in the pairs' store,
 * and the result in that of the side `to`.
 */
string_id changed_source(const struct comparison *comparison, uint32_t pair, enum side_name to,
                         const struct frame *function, string_id file);

/* That of the side's busiest row. */
string_id busiest_source(const struct comparison *comparison, uint32_t pair, enum side_name side,
                         const struct frame *function);

#endif
