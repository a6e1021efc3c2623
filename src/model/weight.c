#include "model/weight.h"

const struct weight_info weight_table[WEIGHT_COUNT] = {
    [WEIGHT_BYTES] = {"bytes", "bytes", "bytes", UNIT_BYTES, 1, true},
    [WEIGHT_REQUESTED] = {"requested", "requested", "requested", UNIT_BYTES, 2, true},
    [WEIGHT_CALLS] = {"calls", "calls", "calls", UNIT_COUNT, 3, true},
    [WEIGHT_TIME] = {"time", "time", "time_ns", UNIT_NANOSECONDS, 4, true},
    [WEIGHT_ERRORS] = {"errors", "errors", "errors", UNIT_COUNT, 5, true},
    [WEIGHT_DISK] = {"disk", "disk bytes", "disk_bytes", UNIT_BYTES, 6, true},
    [WEIGHT_PERIOD] = {"period", "weight", "period", UNIT_OF_EVENT, 7, false},
    [WEIGHT_FAILED_OPENS] = {"failed_opens", "failed opens", NULL, UNIT_COUNT, 8, false},
};

enum weight preferred_weight(unsigned weights)
{
    enum weight best = NO_WEIGHT;
    for (enum weight weight = 0; weight < WEIGHT_COUNT; weight++)
        if (weights & 1U << weight &&
            (best == NO_WEIGHT || weight_table[weight].rank < weight_table[best].rank))
            best = weight;
    return best;
}
