/* Weights in their units, for people. */
#ifndef OUTPUT_AMOUNT_H
#define OUTPUT_AMOUNT_H

#include "analysis/profile.h"
#include "util/units.h"

static inline struct human human_weight(enum weight weight, uint64_t amount)
{
    if (weight == WEIGHT_BYTES || weight == WEIGHT_REQUESTED)
        return human_bytes(amount);
    return weight == WEIGHT_TIME ? human_time(amount) : human_count(amount);
}

#endif
