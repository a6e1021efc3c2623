/* Looks ahead of the reader for mappings of binaries that it should open before the program goes
 * on. */
#ifndef RECORD_PERF_NEW_BINARIES_H
#define RECORD_PERF_NEW_BINARIES_H

#include "record/perf/ring.h"

enum {
    RECENT_BUILDS = 256
};

/* A zeroed one is ready. It serves one ring, on any one thread. */
struct new_binaries {
    uint64_t position;              /* Of the next record to look at. */
    uint64_t end_of_last;           /* Of the last record that maps a new binary. */
    uint64_t recent[RECENT_BUILDS]; /* Hashes of paths with their build ids. */
};

void find_new_binaries(struct new_binaries *found, const struct ring *tasks);

#endif
