#include "analysis/share.h"

void share_add(struct share *share, const struct profile_row *row,
               const uint64_t weights[WEIGHT_COUNT], enum weight sample_weight, bool is_kept)
{
    uint64_t counted[WEIGHT_COUNT] = {0};
    if (row->is_call)
        memcpy(counted, weights, sizeof counted);
    counted[WEIGHT_PERIOD] = row->is_call ? 0 : weights[sample_weight];
    add_weights(share->whole, counted);
    if (is_kept)
        add_weights(share->kept, counted);
}

struct share share_of_summary(const struct summary *summary)
{
    struct share share = {0};
    const struct profile *const profiles[] = {&summary->profile, &summary->rejected};
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        for (uint32_t number = 0; number < profile_row_count(profiles[i]); number++) {
            struct profile_row row = profile_row(profiles[i], number);
            share_add(&share, &row, row.weights, summary->selection->event_weight,
                      profiles[i] == &summary->profile);
        }
    }
    return share;
}

void add_share_text(struct buffer *out, const struct share *share)
{
    static const char *const wholes[WEIGHT_COUNT] = {[WEIGHT_BYTES] = "all bytes",
                                                     [WEIGHT_CALLS] = "all calls",
                                                     [WEIGHT_TIME] = "all time in calls",
                                                     [WEIGHT_PERIOD] = "the total weight"};
    size_t listed = 0;
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (wholes[weight] && share->whole[weight])
            buffer_printf(out, "%s%s of %s", listed++ ? ", " : "",
                          human_share(share->kept[weight], share->whole[weight]).text,
                          wholes[weight]);
}

void add_selection_line(struct buffer *out, struct slice selectors, struct slice filters,
                        const struct share *shares, size_t share_count)
{
    if (selectors.size)
        buffer_printf(out, "Selected: %.*s%s", (int)selectors.size, selectors.data,
                      filters.size ? ". " : "");
    if (filters.size == 0)
        return;
    buffer_printf(out, "Filtered by %.*s: ", (int)filters.size, filters.data);
    for (size_t i = 0; i < share_count; i++) {
        if (share_count > 1)
            buffer_add(out, slice_of(i ? "; after, " : "before, "));
        size_t size = out->size;
        if (shares[i].is_unknown)
            buffer_add(out, SLICE("an unknown share, as an export left out the rest"));
        else
            add_share_text(out, &shares[i]);
        if (out->size == size)
            buffer_add(out, SLICE("nothing to filter"));
    }
}
