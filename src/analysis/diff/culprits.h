/* Joins the sites that changed for one reason, and splits one that changed for several. */
#ifndef ANALYSIS_DIFF_CULPRITS_H
#define ANALYSIS_DIFF_CULPRITS_H

#include "analysis/diff/comparison.h"

/* Fills the comparison's `culprits` from its `changes`, in no order. `kind` is no move. */
void find_culprits(struct comparison *comparison, enum change_kind kind);

#endif
