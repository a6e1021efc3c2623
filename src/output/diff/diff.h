/* The forms of a diff. Each is in a file of its own. */
#ifndef OUTPUT_DIFF_DIFF_H
#define OUTPUT_DIFF_DIFF_H

#include "analysis/diff/comparison.h"
#include "util/destination.h"

struct diff_output {
    struct comparison *comparison;
    const struct notes *notes; /* With the verdict as their headline. */
    struct slice title;
    struct destination *out;
};

void write_diff_text(const struct diff_output *output);
void write_diff_markdown(const struct diff_output *output);
void write_diff_json(const struct diff_output *output);

/* In the weight of the first gate. */
void write_diff_folded(const struct diff_output *output);

/* Of the gate that decided the verdict. A page offers the others. */
void write_diff_html(const struct diff_output *output);
void write_diff_svg(const struct diff_output *output);

#endif
