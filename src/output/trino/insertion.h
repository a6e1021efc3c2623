/*
 * Gathers rows into one INSERT. Trino and Presto take 200 rows a second as array literals, so rows
 * go as JSON in three layers, each written once: frames, the stacks and other values that repeat,
 * and what each row has to itself.
 */
#ifndef OUTPUT_TRINO_INSERTION_H
#define OUTPUT_TRINO_INSERTION_H

#include "output/table/row_cells.h"

/* Each is a JSON array without its brackets. */
struct json_lists {
    struct buffer functions, sources, kinds, rows;
};

struct insertion {
    struct table_layout layout;
    struct sample_context context; /* The caller sets its `host`. */
    struct parts_cache cache;
    struct table levels; /* A function and a source. */
    struct table kinds;  /* The cells that rows tend to share. */
    struct json_lists lists;
    struct buffer text;
    size_t row_count;
};

void insertion_init(struct insertion *insertion, struct store *store, struct naming naming);
void insertion_deinit(struct insertion *insertion);

/* Adds nothing, and returns false, if there are rows and this one would make the text too long. */
bool insertion_add(struct insertion *insertion, const struct row *row);

/* Appends the statement. `columns` has 1 << index for each that the table has. */
void insertion_write(struct insertion *insertion, struct slice table, uint64_t columns,
                     struct slice load_id, struct buffer *out);

const char *trino_type(enum cell_type type);

void insertion_clear(struct insertion *insertion);

#endif
