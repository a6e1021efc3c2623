/* Sorts long lines that share long prefixes, as folded stacks do. */
#ifndef OUTPUT_LINE_SORT_H
#define OUTPUT_LINE_SORT_H

#include <stdint.h>

#include "util/slice.h"

struct weighted_line {
    struct slice text;
    uint64_t weight;
    uint64_t sort_word; /* The sort's own. */
};

/* By text, bytewise. */
void sort_lines(struct weighted_line *lines, size_t count);

#endif
