/* The source for recording databases. */
#ifndef SOURCE_DATABASE_DATABASE_H
#define SOURCE_DATABASE_DATABASE_H

#include "source/reading.h"

/* Never changes the file. Fails if it is no recording, or of a newer format. */
bool database_read(struct stream **stream, const struct reading *reading, struct error *error);

#endif
