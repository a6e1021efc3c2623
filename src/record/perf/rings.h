/* The rings of all processors, sized to what the machine allows. */
#ifndef RECORD_PERF_RINGS_H
#define RECORD_PERF_RINGS_H

#include "record/perf/ring.h"
#include "util/error.h"

/* Each processor has two, since a new mapping must wake the reader at once and a call must not. */
enum ring_use {
    RING_OF_CALLS,
    RING_OF_TASKS,
    RINGS_PER_CPU,
    NO_RING = RINGS_PER_CPU, /* For an event that only counts. */
};

/* A zeroed one is closed. */
struct rings {
    struct ring *all;
    size_t count;
    size_t cpu_count;
};

/* `size` is for each ring of calls, and is rounded up. With 0, the best that fits is chosen. */
bool rings_open(struct rings *rings, size_t size, struct error *error);
void rings_close(struct rings *rings);

static inline struct ring *ring_of(const struct rings *rings, size_t cpu_index, enum ring_use use)
{
    return &rings->all[cpu_index * RINGS_PER_CPU + use];
}

#endif
