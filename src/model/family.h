/* What kind of I/O an operation is. A family is selected, summed and gated as one. */
#ifndef MODEL_FAMILY_H
#define MODEL_FAMILY_H

#include "model/weight.h"

enum family {
    FAMILY_NONE, /* Of a syscall that is no operation, and only helps to name files. */
    FAMILY_READ,
    FAMILY_WRITE,
    FAMILY_COPY,
    FAMILY_SYNC,
    FAMILY_OPEN,
    FAMILY_METADATA,
    FAMILY_FAULT,
    FAMILY_COUNT,
};

struct family_info {
    const char *name;
    const char *selector; /* Or NULL. A family that has a selector has gates too. */
    unsigned counts_as;   /* 1 << family, for each whose selector and gates take it in */
    bool moves_bytes;     /* The selector "io" takes all that do. */
    enum weight weight;   /* That of its selector. */
    int since;            /* The format version that first summed and gated it. */
};

extern const struct family_info family_table[FAMILY_COUNT];

static inline bool family_counts_as(enum family family, enum family other)
{
    return family_table[family].counts_as & 1U << other;
}

#endif
