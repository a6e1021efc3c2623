/* Reads a recording database. */
#ifndef FORMATS_DATABASE_READER_H
#define FORMATS_DATABASE_READER_H

#include "input/reading.h"

/* Never changes the file. Fails if it is no recording, or of a newer format. */
bool database_read(struct stream **stream, const struct reading *reading, struct error *error);

#endif
