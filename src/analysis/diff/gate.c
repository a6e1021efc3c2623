#include "analysis/diff/gate.h"

#include "analysis/diff/side_doubts.h"
#include "util/number.h"

/* No program moves so many bytes, and a tenth of them would hide any growth. */
#define BOUNDLESS_BYTES (UINT64_C(1) << 53)

_Static_assert(CAUSE_COUNT <= 32, "widen `causes` in struct gate");

const char *const outcome_names[] = {[OUTCOME_IMPROVED] = "improved",
                                     [OUTCOME_PASS] = "pass",
                                     [OUTCOME_INCONCLUSIVE] = "inconclusive",
                                     [OUTCOME_REGRESSION] = "regression"};

bool gate_is_exceeded(const struct gate *gate, uint64_t from, uint64_t to)
{
    return to > from && to - from > gate->floor &&
           100 * (long double)(to - from) > gate->threshold * (long double)from;
}

enum outcome gate_judge(const struct gate *gate, uint64_t base, uint64_t new)
{
    uint64_t least_base = saturating_subtract(base, gate->margins[BASE].extra);
    uint64_t most_new = saturating_add(new, gate->margins[NEW].missing);
    if (gate_is_exceeded(gate, saturating_add(base, gate->margins[BASE].missing),
                         saturating_subtract(new, gate->margins[NEW].extra)))
        return OUTCOME_REGRESSION;
    if (gate->is_barred || gate_is_exceeded(gate, least_base, most_new))
        return OUTCOME_INCONCLUSIVE;
    return gate_is_exceeded(gate, most_new, least_base) ? OUTCOME_IMPROVED : OUTCOME_PASS;
}

static uint64_t floor_of(const struct limits *limits, enum family family, enum weight weight)
{
    enum unit unit = weight_table[weight].unit;
    if (unit == UNIT_OF_EVENT)
        return limits->has_own_bytes ? limits->bytes : limits->has_own_calls ? limits->calls : 0;
    if (unit == UNIT_BYTES)
        return limits->bytes;
    return unit == UNIT_NANOSECONDS ? limits->time
           : family == FAMILY_SYNC  ? limits->syncs
                                    : limits->calls;
}

static void apply_doubts(struct gate *gate, enum side_name side, const struct doubts *doubts,
                         const struct diff_job *job, uint64_t largest)
{
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++) {
        struct margin margin = margin_of(doubts, cause, gate->family, gate->weight, largest);
        if (!margin.missing && !margin.extra)
            continue;
        /* A lost open or close leaves any number of calls under the wrong name. */
        if (cause_table[cause].bound == BOUND_EVENTS && job->filter->glob_uses)
            margin.missing = SUM_LIMIT;
        add_margin(&gate->margins[side], margin);
        gate->causes[side] |= 1U << cause;
        gate->is_barred |=
            cause_table[cause].bars_pass || doubts->of[cause].lost_percent > gate->threshold;
    }
}

static void add_gate(struct gates *gates, const struct diff_job *job,
                     const struct common_ground *ground, const struct pairs *pairs,
                     enum family family, enum weight weight)
{
    struct gate *gate = &gates->all[gates->count++];
    *gate = (struct gate){.family = family,
                          .weight = weight,
                          .threshold = job->limits.threshold,
                          .floor = floor_of(&job->limits, family, weight)};
    for (size_t side = 0; side < SIDE_COUNT; side++)
        gate->sums[side] = pairs->totals[family].of[side][weight];

    uint64_t limit = weight_table[weight].unit == UNIT_BYTES ? BOUNDLESS_BYTES : SUM_LIMIT;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++) {
        if (gate->sums[side] >= limit)
            raise_saturation(&gates->doubts[side], family, weight);
        /* Each lost event is taken to be a call as large as any stack's average one. */
        apply_doubts(gate, side, &gates->doubts[side], job,
                     pairs->largest[weight] ? pairs->largest[weight] : 1);
    }
    gate->outcome = gate_judge(gate, gate->sums[BASE], gate->sums[NEW]);
    if (gate->outcome == OUTCOME_IMPROVED && (ground->lacks_requests || ground->ungated_bytes))
        gate->outcome = OUTCOME_PASS;
}

static bool is_gated(const struct diff_job *job, const struct common_ground *ground,
                     enum family family)
{
    for (size_t i = 0; i < syscall_count; i++) {
        unsigned chosen = job->selection->syscalls[i].chosen_as;
        /* Copies and requests that were never made do not stand for a family that is left out. */
        bool is_idle_copy =
            (syscalls[i].family == FAMILY_COPY || syscall_is_request(&syscalls[i])) &&
            job->selection->is_default && !job->sides[BASE].summary->coverage[i].calls &&
            !job->sides[NEW].summary->coverage[i].calls;
        if (ground->syscalls[i].is_compared && !is_idle_copy &&
            family_counts_as(syscalls[i].family, family) && (!chosen || chosen & 1U << family))
            return true;
    }
    return false;
}

static unsigned weights_to_gate(const struct limits *limits, enum family family)
{
    const struct family_info *info = &family_table[family];
    unsigned usual = 1U << info->weight | (info->moves_bytes ? 1U << WEIGHT_CALLS : 0);
    unsigned weights = limits->weights ? limits->weights : usual;
    return info->moves_bytes ? weights : weights & ~(1U << WEIGHT_BYTES | 1U << WEIGHT_REQUESTED);
}

void gates_init(struct gates *gates, const struct diff_job *job, const struct common_ground *ground,
                const struct pairs *pairs)
{
    gates->count = 0;
    for (enum side_name side = BASE; side < SIDE_COUNT; side++)
        find_side_doubts(&gates->doubts[side], job, pairs, side);
    if (ground->is_one_sum) {
        add_gate(gates, job, ground, pairs, FAMILY_NONE, ground->only_weight);
        return;
    }
    for (enum family family = 0; family < FAMILY_COUNT; family++) {
        unsigned weights = weights_to_gate(&job->limits, family);
        for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
            if (weights & 1U << weight && is_gated(job, ground, family))
                add_gate(gates, job, ground, pairs, family, weight);
    }
}
