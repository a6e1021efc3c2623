/*
 * Reads folded stacks. A line is one sample, whose first part stands for the thread name.
 */
#ifndef INPUT_FOLDED_H
#define INPUT_FOLDED_H

#include "input/reading.h"

/* Judges by the first lines of text with LF line ends. */
bool looks_folded(struct stream *stream);

/* Lines that cannot be read go into health. Fractions are carried from line to line of a stack. */
void folded_read(struct stream *stream, const struct reading *reading);

#endif
