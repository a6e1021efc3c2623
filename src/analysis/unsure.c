#include "analysis/unsure.h"

#include "analysis/filter.h"

struct unsure_key {
    struct match match;
    uint16_t family;
};

/* By the number of the bit in enum blind_spot. */
static const enum cause causes[BLIND_SPOT_COUNT] = {
    CAUSE_UNSEEN_FILES,     CAUSE_UNSEEN_FILES,     CAUSE_UNSEEN_CALLERS, CAUSE_UNSEEN_FUNCTIONS,
    CAUSE_UNSEEN_FUNCTIONS, CAUSE_UNSEEN_FUNCTIONS, CAUSE_UNSEEN_FIELDS,
};

void unsure_init(struct unsure *unsure)
{
    *unsure = (struct unsure){0};
    table_init(&unsure->sums, sizeof unsure->whole);
}

void unsure_deinit(struct unsure *unsure)
{
    table_deinit(&unsure->sums);
}

void unsure_add(struct unsure *unsure, struct match match, enum family family,
                const uint64_t weights[WEIGHT_COUNT])
{
    add_weights(unsure->whole, weights);
    struct unsure_key key = {match, (uint16_t)family};
    if (match.blind)
        add_weights(table_at(&unsure->sums, KEY_OF(key)), weights);
}

/* Stripped programs are too common to doubt a pattern that matches all that it should. */
static unsigned real_blind_spots(struct sight sight)
{
    const struct health *health = sight.health;
    unsigned spots = BLIND_TO_FILE | BLIND_TO_CALLERS | BLIND_TO_FIELD;
    if (health->naming.has_unnamed_streams || health_has_loss(health) || !health_has_opens(health))
        spots |= BLIND_TO_STREAM;
    if (!(sight.matched_uses & 1U << PATTERN_FOCUS))
        spots |= BLIND_TO_FOCUS;
    if (sight.lost_uses & 1U << PATTERN_FOCUS)
        spots |= BLIND_TO_FOCUS | BLIND_TO_LOST_FOCUS;
    if (sight.lost_uses & 1U << PATTERN_IGNORE)
        spots |= BLIND_TO_LOST_IGNORE;
    return spots;
}

static uint64_t in_doubt(const struct doubt *doubt, enum weight weight)
{
    struct margin margin = doubt->margins[FAMILY_NONE][weight];
    return saturating_add(margin.missing, margin.extra);
}

static void raise_with_share(struct doubts *doubts, enum cause cause,
                             const uint64_t whole[WEIGHT_COUNT])
{
    const struct doubt *doubt = &doubts->of[cause];
    uint64_t calls = in_doubt(doubt, WEIGHT_CALLS);
    uint64_t bytes = in_doubt(doubt, WEIGHT_BYTES);
    uint64_t period = in_doubt(doubt, WEIGHT_PERIOD);
    if (period)
        raise_doubt(doubts, cause, "%s of the weight",
                    human_share(period, whole[WEIGHT_PERIOD]).text);
    else if (bytes)
        raise_doubt(doubts, cause, "%s with %s of the bytes",
                    human_part(calls, whole[WEIGHT_CALLS], "calls").text,
                    human_share(bytes, whole[WEIGHT_BYTES]).text);
    else
        raise_doubt(doubts, cause, "%s", human_part(calls, whole[WEIGHT_CALLS], "calls").text);
}

void raise_unsure_doubts(struct doubts *doubts, const struct unsure *unsure, struct sight sight)
{
    unsigned real = real_blind_spots(sight);
    for (uint32_t id = 0; id < unsure->sums.count; id++) {
        const struct unsure_key *key = (const void *)table_key(&unsure->sums, id).data;
        const uint64_t *weights = table_value(&unsure->sums, id);
        /* To be let in, it would have to pass every test that it failed. */
        unsigned spots = key->match.blind & real;
        bool counts = false;
        for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
            counts |= sight.shown_weights & 1U << weight && weights[weight];
        if (!counts || !spots || (!key->match.passes && spots != key->match.blind))
            continue;

        enum cause cause = causes[__builtin_ctz(spots)];
        for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
            widen_margin(&doubts->of[cause], (enum family)key->family, weight,
                         key->match.passes ? (struct margin){0, weights[weight]}
                                           : (struct margin){weights[weight], 0});
        raise_with_share(doubts, cause, unsure->whole);
    }
}

static void add_to(uint64_t *sum, uint64_t amount)
{
    *sum = saturating_add(*sum, amount);
}

void store_unsure_doubts(struct unjudged *unjudged, const struct doubts *doubts)
{
    for (enum cause cause = CAUSE_UNSEEN_FILES; cause <= CAUSE_UNSEEN_FIELDS; cause++) {
        const struct margin *margins = doubts->of[cause].margins[FAMILY_NONE];
        const struct margin *amount =
            &margins[in_doubt(&doubts->of[cause], WEIGHT_PERIOD) ? WEIGHT_PERIOD : WEIGHT_BYTES];
        add_to(&unjudged->dropped_calls, margins[WEIGHT_CALLS].missing);
        add_to(&unjudged->kept_calls, margins[WEIGHT_CALLS].extra);
        add_to(&unjudged->dropped_amount, amount->missing);
        add_to(&unjudged->kept_amount, amount->extra);
    }
}
