/* What the writer and the reader of a baseline agree on. See docs/baseline.md. */
#ifndef FORMATS_BASELINE_FORMAT_H
#define FORMATS_BASELINE_FORMAT_H

#include "model/sum.h"

#define BASELINE_MARK "syscollapse_baseline" /* The member that has the version. */
#define BASELINE_STACKS_LINE "\"stacks\": [\n"

enum {
    BASELINE_VERSION = 2,
    BASELINE_EXTRA_COUNT = 5,
};

/* What differs between identical runs, and so is kept only on request. */
enum baseline_extra {
    BASELINE_TIMES = 1 << 0,
    BASELINE_RETRIES = 1 << 1,
    BASELINE_PIDS = 1 << 2,
    BASELINE_DATE = 1 << 3,
    BASELINE_DISK = 1 << 4, /* With the page faults, which depend on the cache too. */
};

extern const char *const baseline_extra_names[BASELINE_EXTRA_COUNT];

#endif
