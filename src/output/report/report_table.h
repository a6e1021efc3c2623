/* One list of a report as a table: numbers first, so that names can have the rest of the line. */
#ifndef OUTPUT_REPORT_REPORT_TABLE_H
#define OUTPUT_REPORT_REPORT_TABLE_H

#include "analysis/report.h"
#include "output/report/screen.h"

/* Adds a blank line and the `top` entries. Adds nothing for an empty list. */
void add_report_table(struct screen *screen, const struct report *report, enum list list,
                      size_t top);

/* Likewise. The summary must have breakdowns. */
void add_slowest_table(struct screen *screen, const struct report *report, size_t top);

#endif
