/* Sorts long lines that share long prefixes, as folded stacks do. */
#ifndef UTIL_LINE_SORT_H
#define UTIL_LINE_SORT_H

#include <stdint.h>

#include "util/slice.h"

struct numbered_line {
    struct slice text;
    uint64_t weight;
    uint64_t sort_word; /* The sort's own. */
    uint32_t number;
};

/* By text, bytewise. */
void sort_lines(struct numbered_line *lines, size_t count);

#endif
