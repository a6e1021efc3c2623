/* Chooses what of a summary goes into a baseline, and merges it by names without their noise. */
#ifndef ANALYSIS_BASELINE_SUMS_H
#define ANALYSIS_BASELINE_SUMS_H

#include "analysis/digest.h"
#include "formats/baseline/writer.h"

/* The summary must have kept DIGEST_PARTS. */
void fill_baseline(struct baseline *baseline, const struct summary *summary, struct naming naming);

#endif
