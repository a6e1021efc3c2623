/* Sums as JSON for git: one stack on each line, sorted, and the same for identical runs. */
#ifndef FORMATS_BASELINE_WRITER_H
#define FORMATS_BASELINE_WRITER_H

#include <stdio.h>

#include "formats/baseline/format.h"
#include "model/health.h"
#include "stack/frame_name.h"
#include "util/packed_array.h"

/* The members point at each other, so it must not be moved. */
struct baseline {
    unsigned kept; /* enum baseline_extra */

    /* For the caller to fill. The names of the sums must be in this store. */
    struct store store;
    struct health health;
    struct buffer selection; /* JSON; empty if it has everything. */
    bool knows_recorded;
    bool is_recorded[SYSCALL_LIMIT];

    struct frame_namer namer;
    struct buffer stack;
    stack_id last_stack; /* The one whose text that is. */
    struct packed_array sums;
    uint32_t sum_count;
};

void baseline_init(struct baseline *baseline, unsigned kept);
void baseline_deinit(struct baseline *baseline);

/* No two sums may have the same names. Only a sum of samples needs its `type`. */
void baseline_add(struct baseline *baseline, const struct sum *sum);
void baseline_write(struct baseline *baseline, FILE *file);

#endif
