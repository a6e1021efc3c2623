/* Hands what the rings hold to the decoder, in order of time and without copying it. */
#ifndef RECORD_PERF_DRAIN_H
#define RECORD_PERF_DRAIN_H

#include "input/perfdata/ordering.h"
#include "record/perf/rings.h"

/* The members point at each other, so it must not be moved. */
struct drain {
    struct rings *rings;
    struct decoder *decoder;
    struct blocks blocks;
    struct ordering ordering;
    struct last_sample *last_samples; /* By ring. */
    size_t largest_record;
    uint64_t latest_time;

    /* While only some events write, calls would have entries and no exits, and closes be missed. */
    bool skips_samples;
    uint64_t arrived; /* Samples, whether skipped or not. */
};

void drain_init(struct drain *drain, struct rings *rings, struct decoder *decoder,
                uint32_t stack_size);
void drain_deinit(struct drain *drain);

/* Decodes at least all that the kernel had written before the call. */
void drain_round(struct drain *drain);

/* Whether a ring was full at its last record. The kernel notes a loss only with the next. */
bool drain_may_lack_loss_note(const struct drain *drain);

#endif
