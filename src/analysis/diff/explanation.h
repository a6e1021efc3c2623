/* Picks the few sites that account for a change, and says where their stacks go their own way. */
#ifndef ANALYSIS_DIFF_EXPLANATION_H
#define ANALYSIS_DIFF_EXPLANATION_H

#include "analysis/diff/comparison.h"

/* What one gate of its family, or the worst of them, would say of one site alone. */
enum outcome outcome_at_site(const struct comparison *comparison, const struct gate *gate,
                             uint32_t site);
enum outcome outcome_of_site(const struct comparison *comparison, uint32_t site);

/* Fills the comparison's `changes`. */
void explain_comparison(struct comparison *comparison, size_t top);
void changes_deinit(struct changes *changes);

#endif
