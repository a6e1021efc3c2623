#include "analysis/diff/score.h"

double score_of(const struct comparison *comparison, enum family family, const struct both *sums,
                enum side_name from, enum side_name to)
{
    const double precedence = 1e15;
    double best = 0;
    FOR_GATES_OF(gate, comparison, family)
    {
        uint64_t before = sums->of[from][gate->weight];
        uint64_t after = sums->of[to][gate->weight];
        if (after <= before)
            continue;
        double allowed = gate->threshold / 100 * (double)gate->sums[from];
        double score = (double)(after - before) /
                       (allowed > (double)gate->floor ? allowed : (double)gate->floor + 1);
        bool explains = gate_is_exceeded(gate, gate->sums[from], gate->sums[to]);
        if (explains && (after - before) >= (gate->sums[to] - gate->sums[from]) / NOTABLE_PARTS)
            score *= precedence;
        else if (!gate_is_exceeded(gate, before, after))
            score = explains ? score / precedence : 0;
        best = score > best ? score : best;
    }
    return best;
}

double score_of_pair(const struct comparison *comparison, uint32_t pair, enum side_name to)
{
    const double least = 1e-300;
    struct pair own = pair_at(&comparison->pairs, pair);
    return score_of(comparison, pair_key_at(&comparison->pairs, pair).family, &own.sums,
                    other_side(to), to) +
           (own.most_calls[to] ? 2 * least : least);
}
