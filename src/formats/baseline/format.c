#include "formats/baseline/format.h"

const char *const baseline_extra_names[] = {"times", "retries", "pids", "date"};

const char *const baseline_weight_names[] = {
    [WEIGHT_BYTES] = "bytes",  [WEIGHT_REQUESTED] = "requested", [WEIGHT_CALLS] = "calls",
    [WEIGHT_TIME] = "time_ns", [WEIGHT_ERRORS] = "errors",       [WEIGHT_PERIOD] = "period",
};
