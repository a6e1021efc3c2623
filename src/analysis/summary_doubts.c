#include "analysis/summary_doubts.h"

#include "analysis/health_doubts.h"

static unsigned shown_weights(const struct selection *selection)
{
    unsigned weights = selection->shows_all_weights ? ~0U : 1U << selection->event_weight;
    for (size_t i = 0; i < syscall_count; i++)
        if (selection->syscalls[i].is_chosen)
            weights |= 1U << selection->syscalls[i].weight;
    return weights;
}

void raise_filter_doubts(struct doubts *doubts, const struct summary *summary)
{
    raise_unsure_doubts(doubts, &summary->unsure,
                        (struct sight){summary->health, summary->filter->matched_uses,
                                       .shown_weights = shown_weights(summary->selection)});
}

static void raise_saturated_totals(struct doubts *doubts, const struct profile *profile)
{
    uint64_t totals[WEIGHT_COUNT] = {0};
    for (uint32_t i = 0; profile->bound >= SUM_LIMIT / 2 && i < profile_row_count(profile); i++) {
        struct profile_row row = profile_row(profile, i);
        totals[row.shown] = saturating_add(totals[row.shown], row.weights[row.shown]);
    }
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (totals[weight] == SUM_LIMIT)
            raise_saturation(doubts, FAMILY_NONE, weight);
}

void find_doubts(struct doubts *doubts, const struct summary *summary)
{
    *doubts = (struct doubts){0};
    raise_health_doubts(doubts, summary->health);
    if (shown_weights(summary->selection) & 1U << WEIGHT_DISK)
        raise_unexplained_disk(doubts, summary->health);
    raise_filter_doubts(doubts, summary);
    raise_saturated_totals(doubts, &summary->profile);
}

bool summary_is_in_doubt(const struct summary *summary)
{
    struct doubts doubts;
    find_doubts(&doubts, summary);
    return has_doubts(&doubts);
}

struct health health_for_export(const struct summary *summary, bool is_narrowed)
{
    struct health health = *summary->health;
    struct doubts doubts = {0};
    raise_filter_doubts(&doubts, summary);
    store_unsure_doubts(&health.unjudged, &doubts);
    health.narrowed_exports += is_narrowed;
    return health;
}
