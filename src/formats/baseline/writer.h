/* A profile as JSON for git: one stack on each line, sorted, and the same for identical runs. */
#ifndef FORMATS_BASELINE_WRITER_H
#define FORMATS_BASELINE_WRITER_H

#include <stdio.h>

#include "analysis/digest.h"
#include "formats/baseline/format.h"

/* The profile must have kept DIGEST_PARTS. `kept` is a set of enum baseline_extra. */
void write_baseline(const struct collector *collector, struct naming naming, unsigned kept,
                    FILE *file);

#endif
