/*
 * Tables whose columns, types and widths follow from what is put into them. HDF5 must know all of
 * that before the first row, so rows wait in a scratch file until the last has come.
 */
#ifndef OUTPUT_HDF5_SPOOL_H
#define OUTPUT_HDF5_SPOOL_H

#include <stdio.h>

#include "util/buffer.h"
#include "util/error.h"
#include "util/table.h"

enum {
    MAX_SPOOLED_COLUMNS = 256,
    MAX_SPOOLED_TABLES = 4096,
};

/* A column has the last kind in this list that fits all its values. */
enum value_kind {
    VALUE_ABSENT,
    VALUE_INT32,
    VALUE_INT64,
    VALUE_UINT64,
    VALUE_SECONDS, /* A double. */
    VALUE_TEXT,
};

struct spooled_column {
    struct slice name;
    enum value_kind kind;
    size_t width; /* Of its longest text. */
    bool has_numbers;
    bool has_negatives;
    bool has_huge_numbers;
    size_t offset; /* These two are set by spool_settle. */
    size_t size;
};

struct spooled_table {
    struct slice name;
    struct spooled_column *columns; /* The first is the index. */
    size_t column_count;
    size_t column_capacity;
    size_t row_size; /* Set by spool_settle. */
    uint64_t row_count;
};

struct spool {
    FILE *file;
    struct buffer waiting;
    struct spooled_table *tables;
    size_t table_count;
    size_t table_capacity;
    struct arena names;
    size_t row_start; /* In `waiting`. */
    struct spooled_table *current;
    struct error failure; /* The first. From then on, nothing is kept. */
};

/* Call spool_deinit even if this fails. */
bool spool_init(struct spool *spool, struct error *error);
void spool_deinit(struct spool *spool);

/* These return a number for the calls below. They do not look for an equal name. */
size_t spool_add_table(struct spool *spool, struct slice name);
size_t spool_add_column(struct spool *spool, size_t table_index, struct slice name);

void spool_begin_row(struct spool *spool, size_t table);
void spool_put_number(struct spool *spool, size_t column_index, enum value_kind kind,
                      uint64_t bits);
void spool_put_text(struct spool *spool, size_t column_index, struct slice text);
void spool_end_row(struct spool *spool);

/* Lays out each table's row, packed, without the columns that stayed absent. */
bool spool_settle(struct spool *spool, struct error *error);

struct row_taker {
    /* Returns where to put the table's next row. Absent numbers become -1, and texts empty. */
    char *(*room)(void *context, size_t table);
    void *context;
};

bool spool_replay(struct spool *spool, struct row_taker taker, struct error *error);

#endif
