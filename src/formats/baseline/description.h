/* Reads what a baseline says about its run: its health, exit statuses and selection. */
#ifndef FORMATS_BASELINE_DESCRIPTION_H
#define FORMATS_BASELINE_DESCRIPTION_H

#include "input/reading.h"
#include "util/json.h"

/* A member of the wrong type is an error, since ignoring it could hide a doubt. */
bool read_description(const json_t *root, const struct reading *reading, struct error *error);

#endif
