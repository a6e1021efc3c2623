/* Reads any input. The format is recognised by content. */
#ifndef FORMATS_ANY_INPUT_H
#define FORMATS_ANY_INPUT_H

#include "input/reading.h"

/*
 * Delivers `path` ("-" is standard input) to the sink, and ends that input. Damage goes into
 * health. Fails only if the input cannot be opened or holds nothing recognisable.
 */
bool read_any_input(const char *path, struct reading reading, struct error *error);

#endif
