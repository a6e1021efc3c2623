/* A report as JSON. docs/report.md lists its members. */
#ifndef OUTPUT_REPORT_REPORT_JSON_H
#define OUTPUT_REPORT_REPORT_JSON_H

#include "analysis/report.h"
#include "model/notes.h"
#include "util/json.h"

/* `top` bounds each list. The summary must have breakdowns. */
void write_report_json(const struct report *report, const struct notes *notes, size_t top,
                       FILE *file);

/* The parts that a flame graph's page has too. */
json_t *json_of_notes(const struct notes *notes);
json_t *json_of_finding(const struct finding *finding, const struct sites *sites);

#endif
