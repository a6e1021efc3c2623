/* The tables and views of a recording. docs/database.md describes each column. */
#ifndef FORMATS_DATABASE_SCHEMA_H
#define FORMATS_DATABASE_SCHEMA_H

#include "util/sql.h"

/* Makes them in an empty database. */
void create_schema(struct sql *sql);

#endif
