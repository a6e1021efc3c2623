/*
 * The columns of the flat tables, and the cells of their rows. Those of files are the columns of
 * the database's views `samples`, `frames` and `branches`: see docs/database.md.
 */
#ifndef OUTPUT_TABLE_ROW_CELLS_H
#define OUTPUT_TABLE_ROW_CELLS_H

#include "model/row.h"
#include "output/table/cell.h"

enum table_kind {
    TABLE_OF_SAMPLES,
    TABLE_OF_INLINE_SAMPLES,
    TABLE_IN_TRINO,
    TABLE_OF_FRAMES,
    TABLE_OF_BRANCHES,
};

struct table_layout layout_of_table(enum table_kind kind, const struct store *store);

/* What a sample's cells hold beyond its row. */
struct sample_context {
    struct column_list columns; /* IN_FILES or IN_TRINO. */
    string_id host;
    /* Only for files. */
    struct slice fields; /* As JSON. */
    int64_t branch_stack;
    bool has_inline_stack;
};

/* These fill `cells` in the order of the columns. They may borrow from their arguments. */
void cells_of_sample(struct parts_cache *cache, const struct row *row,
                     const struct sample_context *context, struct cell cells[MAX_CELLS]);
/* The cell of a list has only the stack's id, and that of the load id is unknown. */
void cells_for_trino(struct store *store, const struct row *row,
                     const struct sample_context *context, struct cell cells[MAX_CELLS]);
void cells_of_frame(struct parts_cache *cache, stack_id stack, size_t depth, frame_id frame,
                    struct cell cells[MAX_CELLS]);
void cells_of_branch(struct parts_cache *cache, int64_t branch_stack, size_t position,
                     const struct branch *branch, struct cell cells[MAX_CELLS]);

#endif
