/* The warning about truncated stacks, with the causes and remedies that apply to the selection. */
#ifndef ANALYSIS_CUT_NOTES_H
#define ANALYSIS_CUT_NOTES_H

#include "analysis/summary.h"
#include "model/notes.h"

void note_truncated_stacks(struct notes *notes, const struct summary *summary);

#endif
