#include "model/weight.h"

const char *const weight_names[WEIGHT_COUNT] = {
    [WEIGHT_BYTES] = "bytes",
    [WEIGHT_REQUESTED] = "requested",
    [WEIGHT_CALLS] = "calls",
    [WEIGHT_TIME] = "time",
    [WEIGHT_ERRORS] = "errors",
    [WEIGHT_PERIOD] = "period",
    [WEIGHT_FAILED_OPENS] = "failed_opens",
};
