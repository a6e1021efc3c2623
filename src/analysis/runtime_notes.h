/* Says where stacks have an interpreter in place of the user's functions, and what would help. */
#ifndef ANALYSIS_RUNTIME_NOTES_H
#define ANALYSIS_RUNTIME_NOTES_H

#include "analysis/summary.h"
#include "model/notes.h"

void add_runtime_notes(struct notes *notes, const struct summary *summary);

#endif
