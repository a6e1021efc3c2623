/* The event sink that makes rows: it joins calls, names their files, selects and filters. */
#ifndef ANALYSIS_TABULATOR_H
#define ANALYSIS_TABULATOR_H

#include "analysis/collector.h"
#include "model/row.h"

/* A row's details with the memory that they need. */
struct held_details {
    struct row_details details;
    struct buffer branches;
    struct buffer fields;
};

/* The members point at each other, so it must not be moved. */
struct tabulator {
    struct event_sink table;
    struct descriptors descriptors;
    struct pairing pairing;
    struct collector *totals;
    struct held_details latest; /* Of the latest sample. */
    struct table entries;       /* tid -> struct held_details, of the entry that waits */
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
