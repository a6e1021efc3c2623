#include "model/family.h"

#include <stddef.h>

const struct family_info family_table[FAMILY_COUNT] = {
    [FAMILY_READ] = {"read", "reads", 1U << FAMILY_READ, true},
    [FAMILY_WRITE] = {"write", "writes", 1U << FAMILY_WRITE, true},
    [FAMILY_COPY] = {"copy", NULL, 1U << FAMILY_READ | 1U << FAMILY_WRITE, true},
    [FAMILY_SYNC] = {"sync", "syncs", 1U << FAMILY_SYNC, false},
    [FAMILY_OPEN] = {"open", NULL, 0, false},
};
