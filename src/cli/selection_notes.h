/* Tells the user where the input could not answer what the command line asked. */
#ifndef CLI_SELECTION_NOTES_H
#define CLI_SELECTION_NOTES_H

#include "analysis/collector.h"
#include "cli/options.h"

/* Fails, naming what to record, if the input gives the weight or the times for nothing at all. */
bool check_answerable(const struct collector *collector, struct error *error);

void print_selection_notes(const struct collector *collector, const struct options *options);

/* One of those notes: lists what the input has instead. */
void note_empty_selection(const struct collector *collector);

#endif
