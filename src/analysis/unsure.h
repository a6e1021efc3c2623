/* Sums up the calls that a filter could not judge, and makes doubts of them. */
#ifndef ANALYSIS_UNSURE_H
#define ANALYSIS_UNSURE_H

#include "analysis/doubt.h"
#include "analysis/match.h"
#include "util/table.h"

struct unsure {
    struct table sums;            /* A match and a family -> their weights */
    uint64_t whole[WEIGHT_COUNT]; /* Of all that the filter was asked about. */
};

void unsure_init(struct unsure *unsure);
void unsure_deinit(struct unsure *unsure);

/* Give it the certain matches too. */
void unsure_add(struct unsure *unsure, struct match match, enum family family,
                const uint64_t weights[WEIGHT_COUNT]);

/* Which blind spots count depends on all of an input. */
struct sight {
    const struct health *health;
    unsigned matched_uses;  /* As in struct filter. */
    unsigned lost_uses;     /* Those that match a function which only the other side has. */
    unsigned shown_weights; /* 1 << weight. Calls that have none of these raise no doubt. */
};

void raise_unsure_doubts(struct doubts *doubts, const struct unsure *unsure, struct sight sight);

/* Adds the filter's doubts to the health of an export, since it drops what they were found in. */
void store_unsure_doubts(struct unjudged *unjudged, const struct doubts *doubts);

#endif
