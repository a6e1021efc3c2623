/*
 * How a sample is stored. What changes with every sample is in `sample_values`. The rest, its
 * shape, is in `sample_shapes`, once for many: SQLite's time goes by the columns that it inserts.
 * Version 1 has all columns in one table, `sample_rows`, which is now a view of the two.
 */
#ifndef FORMATS_DATABASE_SAMPLE_LAYOUT_H
#define FORMATS_DATABASE_SAMPLE_LAYOUT_H

#include "model/columns.h"

enum sample_table {
    SAMPLE_VALUES,
    SAMPLE_SHAPES,
    SAMPLE_TABLE_COUNT,
};

extern const char *const sample_table_names[SAMPLE_TABLE_COUNT];

/* Each table also has an `id`, which counts from 1. */
enum sample_column {
    COLUMN_SHAPE,
    COLUMN_TIME,
    COLUMN_EVENT,
    COLUMN_THREAD,
    COLUMN_CPU,
    COLUMN_STACK,
    COLUMN_PERIOD,
    COLUMN_SYSCALL,
    COLUMN_IP,
    COLUMN_MODE,
    COLUMN_PLACE,
    COLUMN_BRANCH_STACK,
    COLUMN_FIELDS,       /* The only one that is not a number. */
    COLUMN_OF_OPERATION, /* The first of `operation`. */
    MAX_SAMPLE_COLUMNS = COLUMN_OF_OPERATION + MAX_OPERATION_COLUMNS,
};

struct stored_column {
    const char *name;
    const char *type; /* As it is declared. */
    int since;        /* The version that brought it. */
    enum sample_table table;
    size_t position; /* In its table, not counting the id. */
};

struct sample_layout {
    struct column_list operation;
    struct stored_column all[MAX_SAMPLE_COLUMNS];
    size_t count;
    size_t widths[SAMPLE_TABLE_COUNT];
};

void sample_layout_init(struct sample_layout *layout);

#endif
