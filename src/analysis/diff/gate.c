#include "analysis/diff/gate.h"

#include "util/number.h"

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
    uint64_t most_of_new = saturating_add(new, gate->slack[NEW]);
    if (gate_is_exceeded(gate, saturating_add(base, gate->slack[BASE]), new))
        return OUTCOME_REGRESSION;
    if (gate_is_exceeded(gate, base, most_of_new))
        return OUTCOME_INCONCLUSIVE;
    return gate_is_exceeded(gate, most_of_new, base) ? OUTCOME_IMPROVED : OUTCOME_PASS;
}

/* SUM_LIMIT if there is no telling how many. */
static uint64_t missing_events(const struct health *health, const struct filter *filter)
{
    /* After any loss, open files have no names. */
    if (filter->file_glob_count && health_has_loss(health))
        return SUM_LIMIT;
    bool is_uncounted = health->unreadable || health->open_ends || health->compat_programs ||
                        health->setuid_programs || health->stopped_early ||
                        (!health->lost_events && (health->lost_chunks || health->lost_percent > 0));
    return is_uncounted ? SUM_LIMIT : saturating_add(health->lost_events, health->unsampled_events);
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

static void add_gate(struct gates *gates, const struct diff_job *job, const struct pairs *pairs,
                     enum family family, enum weight weight)
{
    struct gate *gate = &gates->all[gates->count++];
    *gate = (struct gate){.family = family,
                          .weight = weight,
                          .threshold = job->limits.threshold,
                          .floor = floor_of(&job->limits, family, weight)};
    for (uint32_t id = 0; id < pairs->all.count; id++)
        for (size_t side = 0; side < SIDE_COUNT && pair_key_at(pairs, id)->family == family; side++)
            gate->sums[side] =
                saturating_add(gate->sums[side], pair_at(pairs, id)->sums.of[side][weight]);

    /* Each lost event is taken to be a call as large as the largest that was seen. */
    for (size_t side = 0; side < SIDE_COUNT; side++) {
        uint64_t slack;
        if (__builtin_mul_overflow(missing_events(job->sides[side].summary->health, job->filter),
                                   pairs->largest[weight] ? pairs->largest[weight] : 1, &slack))
            slack = SUM_LIMIT;
        gate->slack[side] = saturating_add(0, slack);
    }
    gate->outcome = gate_judge(gate, gate->sums[BASE], gate->sums[NEW]);
}

static bool is_gated(const struct diff_job *job, const struct common_ground *ground,
                     enum family family)
{
    for (size_t i = 0; i < syscall_count; i++) {
        unsigned chosen = job->selection->syscalls[i].chosen_as;
        /* Copies that were never made do not stand for a family that is otherwise left out. */
        bool is_idle_copy = syscalls[i].family == FAMILY_COPY && job->selection->is_default &&
                            !job->sides[BASE].summary->coverage[i].calls &&
                            !job->sides[NEW].summary->coverage[i].calls;
        if (ground->syscalls[i].is_compared && !is_idle_copy &&
            family_counts_as(syscalls[i].family, family) && (!chosen || chosen & 1U << family))
            return true;
    }
    return false;
}

void gates_init(struct gates *gates, const struct diff_job *job, const struct common_ground *ground,
                const struct pairs *pairs)
{
    gates->count = 0;
    if (ground->is_one_sum) {
        add_gate(gates, job, pairs, FAMILY_NONE, ground->only_weight);
        return;
    }
    unsigned weights =
        job->limits.weights ? job->limits.weights : 1U << WEIGHT_BYTES | 1U << WEIGHT_CALLS;
    for (enum family family = 0; family < FAMILY_COUNT; family++)
        for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
            if (weights & 1U << weight && is_gated(job, ground, family) &&
                (family_table[family].moves_bytes || weight_table[weight].unit != UNIT_BYTES))
                add_gate(gates, job, pairs, family, weight);
}
