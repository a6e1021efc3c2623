/* Tells the user where the input could not answer what the command line asked. */
#ifndef ANALYSIS_SELECTION_NOTES_H
#define ANALYSIS_SELECTION_NOTES_H

#include "analysis/summary.h"
#include "model/notes.h"

/* These fail, naming what to record, if the input gives what was asked for for nothing at all. */
bool check_times(const struct summary *summary, struct error *error);
bool check_weights(const struct summary *summary, struct error *error);

bool check_mixture(const struct summary *summary, struct error *error);

void add_selection_notes(struct notes *notes, const struct summary *summary, struct naming naming);

/* Says that nothing is selected, and what the input has instead. */
void note_empty_selection(struct notes *notes, const struct summary *summary);

#endif
