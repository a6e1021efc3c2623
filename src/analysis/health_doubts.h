/* Finds the doubts that an input's health gives. */
#ifndef ANALYSIS_HEALTH_DOUBTS_H
#define ANALYSIS_HEALTH_DOUBTS_H

#include "analysis/doubt.h"

void raise_health_doubts(struct doubts *doubts, const struct health *health);

/* Only for a result that shows the weight `disk`. */
void raise_unexplained_disk(struct doubts *doubts, const struct health *health);

/* For a comparison: whether this run ended otherwise than the other. */
void raise_ending_doubts(struct doubts *doubts, const struct health *health,
                         const struct health *other);

#endif
