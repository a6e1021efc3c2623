/*
 * The columns that an operation has in every kind of table. To add one, give struct operation a
 * member, fill it, and add a row at the end of the table in columns.c.
 */
#ifndef MODEL_COLUMNS_H
#define MODEL_COLUMNS_H

#include "model/operation.h"

enum cell_type {
    CELL_BOOL,
    CELL_INT32,
    CELL_INT64,
    CELL_ADDRESS,   /* Unsigned. */
    CELL_NAME,      /* A string of the store. */
    CELL_TEXT,      /* Valid UTF-8 that rarely repeats. */
    CELL_FUNCTIONS, /* A list of the functions of a stack. */
    CELL_SOURCES,   /* A list of the source lines of a stack. */
};

enum column_target {
    IN_DATABASE = 1 << 0, /* The views `calls` and `samples` give it to pandas. */
    IN_FILES = 1 << 1,    /* CSV and Parquet. */
    IN_HDF5 = 1 << 2,     /* With "call_" before its name. */
    IN_TRINO = 1 << 3,
    IN_ALL = IN_DATABASE | IN_FILES | IN_HDF5 | IN_TRINO,
    /* It often differs between calls from one stack on one file, so the database repeats it. */
    VARIES = 1 << 4,
    IS_INTERNAL = 1 << 5, /* It is stored for the report, and is in no view but `sample_rows`. */
};

struct operation_column {
    const char *name;
    int since; /* The database version that brought it. In older files it is unknown, or false. */
    unsigned targets;
    enum cell_type type; /* This and `offset` are of its member in struct operation. */
    size_t offset;
    /* If this is set, it gives the column's value, and the member only takes it back. */
    struct optional (*compute)(const struct operation *operation, struct store *store);
};

enum {
    MAX_OPERATION_COLUMNS = 24
};

struct column_list {
    const struct operation_column *all[MAX_OPERATION_COLUMNS];
    size_t count;
    /* The rest are from after version 1. They go last in a table, so that no column ever moves. */
    size_t first_version_count;
};

struct column_list columns_in(enum column_target target);

/* The version of the database that has all columns. */
int newest_column_version(void);

/* A name is given as its id in `store`. An operation without a kind has only its descriptor. */
struct optional column_value(const struct operation_column *column,
                             const struct operation *operation, struct store *store);
void column_set(const struct operation_column *column, struct operation *operation,
                struct optional value);

#endif
