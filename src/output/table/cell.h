/* The cells of flat tables, and the file formats that hold them. */
#ifndef OUTPUT_TABLE_CELL_H
#define OUTPUT_TABLE_CELL_H

#include "model/columns.h"
#include "output/frame_parts.h"
#include "util/destination.h"

struct column {
    const char *name;
    enum cell_type type;
};

/* With a union, the compiler would build each one in memory, and take twice as long over a row. */
struct cell {
    bool is_known;    /* A list always is. */
    int64_t integer;  /* Or the id of a name, or the size of a text or list. */
    const void *data; /* The bytes of a text, or the struct stack_level items of a list. */
};

static inline struct slice cell_text(const struct cell *cell)
{
    return (struct slice){cell->data, (size_t)cell->integer};
}

static inline string_id cell_item(const struct cell *cell, enum cell_type type, size_t index)
{
    const struct stack_level *level = (const struct stack_level *)cell->data + index;
    return type == CELL_FUNCTIONS ? level->function : level->source;
}

enum {
    MAX_CELLS = 24 + MAX_OPERATION_COLUMNS
};

struct table_layout {
    struct column columns[MAX_CELLS];
    size_t column_count;
    const struct store *store;
};

/* A failed write stays in the destination, for its owner to find. */
struct table_format {
    const char *extension;
    void *(*create)(struct table_layout layout, struct destination *out, bool may_use_threads);
    void (*add_row)(void *table, const struct cell *cells);
    void (*finish)(void *table, struct slice verdict);
    void (*destroy)(void *table);
};

extern const struct table_format csv_format;
extern const struct table_format parquet_format;

#endif
