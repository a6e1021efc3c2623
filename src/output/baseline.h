/* A profile as JSON for git: one stack on each line, sorted, and the same for identical runs. */
#ifndef OUTPUT_BASELINE_H
#define OUTPUT_BASELINE_H

#include <stdio.h>

#include "analysis/digest.h"
#include "model/baseline_format.h"

/* The profile must have kept DIGEST_PARTS. `kept` is a set of enum baseline_extra. */
void write_baseline(const struct collector *collector, struct naming naming, unsigned kept,
                    FILE *file);

#endif
