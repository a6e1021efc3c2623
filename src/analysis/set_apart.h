/* Calls whose number depends on timing, which `diff` counts apart and does not gate. */
#ifndef ANALYSIS_SET_APART_H
#define ANALYSIS_SET_APART_H

#include "model/health.h"
#include "util/slice.h"

enum apart {
    APART_RETRIES,
    APART_WAKE_UPS,
    APART_PSEUDO_FILES,
    APART_COUNT,
    NOT_APART = APART_COUNT,
};

struct apart_info {
    const char *member; /* In JSON. */
    const char *words;
};

extern const struct apart_info apart_table[APART_COUNT];

/* The kind of every call on a file of this name. */
enum apart apart_by_file(struct slice file);

/* Whether the input is a baseline that dropped such calls. */
bool is_left_out(const struct health *health, enum apart apart);

#endif
