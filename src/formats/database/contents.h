/* Turns the tables of an open recording into samples, operations and health. */
#ifndef FORMATS_DATABASE_CONTENTS_H
#define FORMATS_DATABASE_CONTENTS_H

#include "input/reading.h"
#include "util/sql.h"

/* What is damaged goes into health. Fails only if that leaves no sample. */
bool read_contents(struct sql *sql, int version, const struct reading *reading,
                   struct error *error);

#endif
