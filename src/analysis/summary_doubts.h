/* Gathers the doubts about a summary: from its health, its filter and its sums. */
#ifndef ANALYSIS_SUMMARY_DOUBTS_H
#define ANALYSIS_SUMMARY_DOUBTS_H

#include "analysis/summary.h"

/* Sets all of `doubts`. */
void find_doubts(struct doubts *doubts, const struct summary *summary);

bool summary_is_in_doubt(const struct summary *summary);

/* Adds only those about what the filter could not judge. */
void raise_filter_doubts(struct doubts *doubts, const struct summary *summary);

/* The health to store in an export, which no longer has what the filter could not judge. */
struct health health_for_export(const struct summary *summary, bool is_narrowed);

#endif
