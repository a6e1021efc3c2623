/* How much of an input the filters kept, and the line that says so beside a result. */
#ifndef ANALYSIS_SHARE_H
#define ANALYSIS_SHARE_H

#include "analysis/summary.h"

/* Of what the selectors chose. WEIGHT_PERIOD is of samples, and the others are of calls. */
struct share {
    uint64_t kept[WEIGHT_COUNT];
    uint64_t whole[WEIGHT_COUNT];
    bool is_unknown; /* An export had filtered the input already. */
};

/* `weights` are the row's. A sample counts by `sample_weight`. */
void share_add(struct share *share, const struct profile_row *row,
               const uint64_t weights[WEIGHT_COUNT], enum weight sample_weight, bool is_kept);

/* Leaves `is_unknown` to the caller. */
struct share share_of_summary(const struct summary *summary);

/* Appends "25.0% of all bytes, 50.0% of all calls"; or nothing, if nothing was selected. */
void add_share_text(struct buffer *out, const struct share *share);

/*
 * Appends "Selected: writes. Filtered by --focus save: " and the shares, as far as each applies.
 * Both texts are words of a command. There is one share, or those of a diff's two sides.
 */
void add_selection_line(struct buffer *out, struct slice selectors, struct slice filters,
                        const struct share *shares, size_t share_count);

#endif
