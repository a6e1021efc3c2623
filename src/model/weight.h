/* The measures by which stacks are weighed. Outputs list them in this order. */
#ifndef MODEL_WEIGHT_H
#define MODEL_WEIGHT_H

#include "util/number.h"
#include "util/units.h"

enum weight {
    WEIGHT_BYTES,     /* Really moved. */
    WEIGHT_REQUESTED, /* Bytes asked for. */
    WEIGHT_CALLS,     /* Calls, or samples. */
    WEIGHT_TIME,      /* From entry to exit. */
    WEIGHT_ERRORS,
    WEIGHT_DISK,         /* Bytes that the kernel charged for storage: fetched, or dirtied. */
    WEIGHT_PERIOD,       /* Of events that are chosen by name. */
    WEIGHT_FAILED_OPENS, /* Of opens that are not selected. Their rows have no other. */
    WEIGHT_COUNT,
    NO_WEIGHT = WEIGHT_COUNT,
};

enum unit {
    UNIT_BYTES,
    UNIT_COUNT,
    UNIT_NANOSECONDS,
    UNIT_OF_EVENT, /* Whatever the event counts. */
};

struct weight_info {
    const char *name;
    const char *label;  /* For people. */
    const char *member; /* In the JSON of baselines and reports; NULL if it is in neither. */
    enum unit unit;
    int rank;         /* Of several weights, the one with the lowest rank is shown first. */
    bool is_of_calls; /* Selected calls have it, and --weight offers it. */
};

extern const struct weight_info weight_table[WEIGHT_COUNT];

static inline void add_weights(uint64_t sums[WEIGHT_COUNT], const uint64_t more[WEIGHT_COUNT])
{
    for (size_t weight = 0; weight < WEIGHT_COUNT; weight++)
        sums[weight] = saturating_add(sums[weight], more[weight]);
}

static inline struct human human_weight(enum weight weight, uint64_t amount)
{
    if (weight_table[weight].unit == UNIT_BYTES)
        return human_bytes(amount);
    return weight_table[weight].unit == UNIT_NANOSECONDS ? human_time(amount) : human_count(amount);
}

/* The one of the lowest rank in a set of 1 << weight; NO_WEIGHT if the set is empty. */
enum weight preferred_weight(unsigned weights);

#endif
