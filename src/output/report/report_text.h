/* A report for a person. */
#ifndef OUTPUT_REPORT_REPORT_TEXT_H
#define OUTPUT_REPORT_REPORT_TEXT_H

#include <stdio.h>

#include "analysis/report.h"
#include "model/notes.h"
#include "output/report/screen.h"

/* How many entries of each list the report must have ranked: for one screen, and for a short one.
 */
enum {
    LONGEST_LIST = 12,
    SHORT_LIST = 3,
};

/* `top` bounds each list. With 0 they are cut to fit one screen, and so are long names. */
void write_report_text(const struct report *report, const struct notes *notes, size_t top,
                       FILE *file);

/* Only the first few sites and findings. */
void write_short_report(const struct report *report, FILE *file);

/* The headline, and up to `top` notes. */
void screen_add_notes(struct screen *screen, const struct notes *notes, size_t top);

#endif
