/* Reads a baseline. Each of its stacks is one sum. */
#ifndef FORMATS_BASELINE_READER_H
#define FORMATS_BASELINE_READER_H

#include "input/reading.h"

/* Whether the text starts as a JSON object with a member does. */
bool looks_like_baseline(struct stream *stream);

/* A baseline is small, and lives in git, so any fault in it is an error. */
bool baseline_read(struct stream *stream, const struct reading *reading, struct error *error);

#endif
