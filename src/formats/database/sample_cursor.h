/* Reads the samples of a recording of any version in order, each with its shape. */
#ifndef FORMATS_DATABASE_SAMPLE_CURSOR_H
#define FORMATS_DATABASE_SAMPLE_CURSOR_H

#include "formats/database/lookup.h"

struct sample_query {
    const char *table;
    struct sqlite3_stmt *statement;
    size_t count;
    uint8_t columns[MAX_SAMPLE_COLUMNS]; /* What it selects after the id. */
};

struct sample_cursor {
    struct lookup *lookup;
    struct sample_query samples, shapes;
    struct sql_value *recent_shapes; /* As `shapes` gave them. NULL for version 1. */

    /* The current sample. A column that is newer than the file is NULL. */
    int64_t id;
    struct sql_value values[MAX_SAMPLE_COLUMNS];
};

/* Format version 1 has one table for values and shapes. */
const char *table_of_samples(int version, enum sample_table table);

void sample_cursor_init(struct sample_cursor *cursor, struct lookup *lookup, int version);

/* Puts a failure into health. */
void sample_cursor_deinit(struct sample_cursor *cursor);

/* A sample whose shape is missing is left out, and counted as a broken reference. */
bool sample_cursor_next(struct sample_cursor *cursor);

#endif
