/* The sink on the draining side: it notes what only now can be learnt, and relays the rest. */
#ifndef RECORD_PERF_INTAKE_H
#define RECORD_PERF_INTAKE_H

#include "record/backend.h"
#include "record/perf/drain.h"
#include "record/perf/name_finder.h"

struct intake {
    struct capture *capture; /* Its `counted_events` gets the number of samples relayed. */
    const struct drain *drain;
    struct name_finder names;
    struct table threads;
};

struct sample_sink intake_init(struct intake *intake, struct capture *capture,
                               const struct drain *drain);
void intake_deinit(struct intake *intake);

#endif
