/* How much a change matters. */
#ifndef ANALYSIS_DIFF_SCORE_H
#define ANALYSIS_DIFF_SCORE_H

#include "analysis/diff/comparison.h"

/* A change with no more than this is listed only where there is nothing else. */
#define CRUMB 1e-9

enum {
    NOTABLE_PARTS = 20 /* A twentieth of a change helps to explain it. */
};

#define FOR_GATES_OF(gate, comparison, wanted)                                   \
    for (const struct gate *(gate) = (comparison)->gates.all;                    \
         (gate) < (comparison)->gates.all + (comparison)->gates.count; (gate)++) \
        if ((gate)->family == (wanted))

/*
 * The change from one side to the other, in units of what the gate allows; 0 if it is not worth a
 * line. Whatever explains a gate that was exceeded comes before all else.
 */
double score_of(const struct comparison *comparison, enum family family, const struct both *sums,
                enum side_name from, enum side_name to);

/* For choosing among pairs: above 0, and lowest for one that the side `to` lacks. */
double score_of_pair(const struct comparison *comparison, uint32_t pair, enum side_name to);

#endif
