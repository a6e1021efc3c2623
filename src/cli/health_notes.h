/* Tells the user what is missing from the input, how much of it, and the remedy. */
#ifndef CLI_HEALTH_NOTES_H
#define CLI_HEALTH_NOTES_H

#include "model/health.h"

/* Prints nothing for clean input. */
void print_health_notes(const struct health *health);

#endif
