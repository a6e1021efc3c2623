/* The tables and views of a recording. docs/database.md describes each column. */
#ifndef FORMATS_DATABASE_SCHEMA_H
#define FORMATS_DATABASE_SCHEMA_H

#include "util/buffer.h"
#include "util/sql.h"

/* Makes them in an empty database. */
void create_schema(struct sql *sql);

/* Appends all columns of `sample_rows`, with NULL for each that a file of this version lacks. */
void add_sample_columns(struct buffer *out, int version);

#endif
