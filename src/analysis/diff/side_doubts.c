#include "analysis/diff/side_doubts.h"

#include "analysis/health_doubts.h"
#include "analysis/summary_doubts.h"

static bool may_lack_names(const struct health *health)
{
    return health->naming.opens_without_name || health->naming.needs_pids ||
           !health_has_opens(health) || health_has_loss(health);
}

/* What the other side has set apart in excess may lie among this side's unnamed files. */
static void raise_not_set_apart(struct doubts *doubts, const struct pairs *pairs,
                                enum side_name side)
{
    struct doubt *doubt = &doubts->of[CAUSE_NOT_SET_APART];
    for (enum family family = FAMILY_NONE + 1; family < FAMILY_COUNT; family++) {
        const struct both *apart = &pairs->apart_by_file[family];
        for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++) {
            uint64_t excess =
                saturating_subtract(apart->of[other_side(side)][weight], apart->of[side][weight]);
            uint64_t unnamed = pairs->unnamed[family].of[side][weight];
            widen_margin(doubt, family, weight,
                         (struct margin){0, excess < unnamed ? excess : unnamed});
        }
    }
    uint64_t calls = doubt->margins[FAMILY_NONE][WEIGHT_CALLS].extra;
    if (calls)
        raise_doubt(doubts, CAUSE_NOT_SET_APART, "%s", human_amount(calls, "call").text);
}

void find_side_doubts(struct doubts *doubts, const struct diff_job *job, const struct pairs *pairs,
                      enum side_name side)
{
    const struct summary *summary = job->sides[side].summary;
    *doubts = (struct doubts){0};
    raise_health_doubts(doubts, summary->health);
    if (job->limits.weights & 1U << WEIGHT_DISK || !job->selection->is_default)
        raise_unexplained_disk(doubts, summary->health);
    raise_ending_doubts(doubts, summary->health, job->sides[other_side(side)].summary->health);
    raise_filter_doubts(doubts, summary);
    raise_unsure_doubts(
        doubts, &pairs->unsure[side],
        (struct sight){summary->health, pairs->matched_uses[side], pairs->lost_uses[side], ~0U});
    if (may_lack_names(summary->health))
        raise_not_set_apart(doubts, pairs, side);
}
