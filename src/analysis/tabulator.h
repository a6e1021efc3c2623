/* The event sink that makes rows: it joins calls, names their files, selects and filters. */
#ifndef ANALYSIS_TABULATOR_H
#define ANALYSIS_TABULATOR_H

#include "analysis/collector.h"

/* The members point at each other, so it must not be moved. */
struct tabulator {
    struct event_sink table;
    struct descriptors descriptors;
    struct pairing pairing;
    struct collector *totals;
};

/*
 * `table` gets the rows that are selected, as events with `stored` set; with the default selection,
 * all rows. A call's row comes when the call ends. `totals` gets them all, and has the
 * selection and the filter.
 */
void tabulator_init(struct tabulator *tabulator, struct collector *totals, struct event_sink table);
void tabulator_deinit(struct tabulator *tabulator);

/* Call its end_input after each input. */
struct event_sink tabulator_sink(struct tabulator *tabulator);

#endif
