#include "formats/baseline/format.h"

const char *const baseline_extra_names[] = {"times", "retries", "pids", "date"};
