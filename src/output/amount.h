/* Weights in their units, for people. */
#ifndef OUTPUT_AMOUNT_H
#define OUTPUT_AMOUNT_H

#include "model/weight.h"
#include "util/units.h"

static inline struct human human_weight(enum weight weight, uint64_t amount)
{
    if (weight_table[weight].unit == UNIT_BYTES)
        return human_bytes(amount);
    return weight_table[weight].unit == UNIT_NANOSECONDS ? human_time(amount) : human_count(amount);
}

#endif
