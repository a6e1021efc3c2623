/*
 * Names JIT code as it was at the time of a call. Node gives the address of a dead function to
 * another, and its perf map has no times; but the writes to the map are among the recorded calls.
 * It writes each line before that code runs.
 */
#ifndef RUNTIME_NODE_PERF_MAPS_H
#define RUNTIME_NODE_PERF_MAPS_H

#include "model/operation.h"
#include "stack/unwind/address_space.h"

struct perf_maps {
    const struct store *store;
    bool takes_earlier;   /* An attachment's: what a map has before any recorded write holds too. */
    struct table by_name; /* Its writer, and its name without the folder -> struct dated_map */
    struct buffer key;    /* Room to build one of those keys. */
    struct table symbols;
    string_id last_other; /* A file that is no perf map. */
    uint32_t version;     /* Changes when any name may have. */
};

void perf_maps_init(struct perf_maps *maps, const struct store *store, bool takes_earlier);
void perf_maps_deinit(struct perf_maps *maps);

/* Give it each operation, in order. */
void perf_maps_take_operation(struct perf_maps *maps, const struct operation *operation);

/* By the lines that have been written so far. Empty if none has the address. */
struct slice perf_maps_find(struct perf_maps *maps, struct binary *map, uint64_t address,
                            uint64_t *offset);

#endif
