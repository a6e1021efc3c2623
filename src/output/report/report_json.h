/* A report as JSON. docs/report.md lists its members. */
#ifndef OUTPUT_REPORT_REPORT_JSON_H
#define OUTPUT_REPORT_REPORT_JSON_H

#include "analysis/report.h"
#include "model/notes.h"
#include "util/json.h"

/* `top` bounds each list. The summary must have breakdowns. */
void write_report_json(const struct report *report, const struct notes *notes, size_t top,
                       FILE *file);

/* The parts that a diff or a page has too. */
json_t *json_of_notes(const struct notes *notes);

/* A weight has null if nothing of it was selected, or if the share is unknown. */
json_t *json_of_share(const struct share *share);

#endif
