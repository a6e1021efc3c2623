/* Tells the user what is missing from the input, how much of it, and the remedy. */
#ifndef ANALYSIS_HEALTH_NOTES_H
#define ANALYSIS_HEALTH_NOTES_H

#include "analysis/summary_doubts.h"
#include "model/notes.h"

/* Adds nothing for clean input. The doubts come first. */
void add_notes_on_input(struct notes *notes, const struct doubts *doubts,
                        const struct summary *summary);

/* The same, with the summary's own doubts. */
void add_health_notes(struct notes *notes, const struct summary *summary);

/* For output that shows times. */
void note_inflated_times(struct notes *notes, const struct health *health);

/* As add_health_notes, and the headline. `notes` must be empty. */
void judge_health(struct notes *notes, const struct summary *summary);

/* Appends only the headline, and whether times are inflated, as valid UTF-8. */
void add_health_line(struct buffer *out, const struct summary *summary);

void note_missed_interval(struct notes *notes, const struct summary *summary);

#endif
