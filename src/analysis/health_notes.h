/* Tells the user what is missing from the input, how much of it, and the remedy. */
#ifndef ANALYSIS_HEALTH_NOTES_H
#define ANALYSIS_HEALTH_NOTES_H

#include "model/health.h"
#include "model/notes.h"

/* Adds nothing for clean input. If health_is_whole says no, the first note says why. */
void add_health_notes(struct notes *notes, const struct health *health);

/* For output that shows times. */
void note_inflated_times(struct notes *notes, const struct health *health);

/* As add_health_notes, and the headline. `notes` must be empty. */
void judge_health(struct notes *notes, const struct health *health);

/* Appends only the headline, and whether times are inflated, as valid UTF-8. */
void add_health_line(struct buffer *out, const struct health *health);

#endif
