/* The sink that fills a summary: it selects, filters and sums. It passes chosen rows to a table. */
#ifndef ANALYSIS_COLLECTOR_H
#define ANALYSIS_COLLECTOR_H

#include "analysis/summary.h"
#include "model/row.h"
#include "model/sink.h"

/* What the current input has shown of one syscall. At its end, this settles struct coverage. */
struct input_coverage {
    bool has_entries;
    bool has_exits;
    uint64_t without_entry;
    uint64_t without_exit;
    uint64_t estimable;
};

struct collector {
    struct summary *summary;

    /* Set these before collector_sink to have the selected rows; by default, that is all rows. */
    struct row_sink table;
    const char *host;          /* For the table, in place of the recorded one; or NULL. */
    const struct scope *scope; /* For the table, besides that of the inputs; or NULL. */
    uint64_t row_count;

    bool has_ended_input;
    bool is_first_version; /* These two are of the current input. */
    bool has_unanswered;
    string_id syscall_names[SYSCALL_LIMIT];
    struct input_coverage input[SYSCALL_LIMIT];
};

/* Borrows the summary, and owns nothing. */
void collector_init(struct collector *collector, struct summary *summary);
struct sink collector_sink(struct collector *collector);

#endif
