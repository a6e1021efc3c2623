/* Reads any input as events. The format is recognised by content. */
#ifndef FORMATS_ANY_INPUT_H
#define FORMATS_ANY_INPUT_H

#include "input/reading.h"

/*
 * Delivers the events of `path` ("-" is standard input) to the sink. Damage goes into health.
 * Fails only if the input cannot be opened or holds nothing recognisable.
 */
bool read_any_input(const char *path, const struct reading *reading, struct error *error);

#endif
