#include "model/family.h"

#include <stddef.h>

const struct family_info family_table[FAMILY_COUNT] = {
    [FAMILY_READ] = {"read", "reads", 1U << FAMILY_READ, true, WEIGHT_BYTES, 1},
    [FAMILY_WRITE] = {"write", "writes", 1U << FAMILY_WRITE, true, WEIGHT_BYTES, 1},
    [FAMILY_COPY] = {"copy", NULL, 1U << FAMILY_READ | 1U << FAMILY_WRITE, true, WEIGHT_BYTES, 1},
    [FAMILY_SYNC] = {"sync", "syncs", 1U << FAMILY_SYNC, false, WEIGHT_CALLS, 1},
    [FAMILY_OPEN] = {"open", "opens", 1U << FAMILY_OPEN, false, WEIGHT_CALLS, 2},
    [FAMILY_METADATA] = {"metadata", "metadata", 1U << FAMILY_METADATA, false, WEIGHT_CALLS, 2},
    [FAMILY_FAULT] = {"fault", "faults", 1U << FAMILY_FAULT, false, WEIGHT_DISK, 2},
};
