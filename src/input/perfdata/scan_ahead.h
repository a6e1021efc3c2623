/*
 * Splits the next rounds of a mapped file into records on a second thread, while an earlier one is
 * decoded. A large round's pages are dropped before it is decoded, so splitting it maps them all
 * once more, which can cost a sixth of the time.
 */
#ifndef INPUT_PERFDATA_SCAN_AHEAD_H
#define INPUT_PERFDATA_SCAN_AHEAD_H

#include "input/perfdata/ordering.h"
#include "util/worker.h"

/* It must not be moved. */
struct scan_ahead {
    struct worker worker;
    struct slice file;
    size_t start;
    size_t enough;
    struct event_list events; /* A view of the decoder's, with a cache of its own. */

    /* The kernel's records and the ends of rounds, up to anything else. The caller frees them. */
    struct record_summary *records;
    size_t count;
    size_t capacity;
};

/*
 * `file` is its mapping, up to the end of its records. It stops before the first end of a round
 * that is `enough` bytes on. No event may be added until the finish.
 */
void scan_ahead_start(struct scan_ahead *scan, struct slice file, size_t start, size_t enough,
                      const struct event_list *events);
void scan_ahead_finish(struct scan_ahead *scan);

#endif
