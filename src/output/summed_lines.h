/* What the line formats share: one "TEXT WEIGHT" line for each distinct text, sorted bytewise. */
#ifndef OUTPUT_SUMMED_LINES_H
#define OUTPUT_SUMMED_LINES_H

#include "output/output.h"

/* Appends a key's text to `line`, which is empty. Different keys may give the same text. */
typedef void line_builder(void *context, const struct profile_key *key, struct buffer *line);

/* Leaves out the rows whose shown weight is 0. */
void write_summed_lines(const struct output_job *job, line_builder *build, void *context);

#endif
