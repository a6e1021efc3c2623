/*
 * The sink on the draining side: it notes what only now can be learnt, and relays the rest.
 */
#ifndef RECORD_PERF_INTAKE_H
#define RECORD_PERF_INTAKE_H

#include "input/perfdata/decoder.h"
#include "record/perf/name_finder.h"

/* The members point at each other, so it must not be moved. */
struct intake {
    const struct decoder *decoder;
    struct sender sender;
    struct name_finder names;
    struct table threads;
    uint64_t relayed_samples;
    uint64_t setuid_programs; /* As in struct health. */
};

/* The decoder need not be initialised yet. */
struct sample_sink intake_init(struct intake *intake, const struct decoder *decoder,
                               struct relay *relay);
void intake_deinit(struct intake *intake);

#endif
