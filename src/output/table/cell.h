/* The cells of flat tables, and the file formats that hold them. */
#ifndef OUTPUT_TABLE_CELL_H
#define OUTPUT_TABLE_CELL_H

#include "output/frame_parts.h"
#include "util/destination.h"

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

struct table_layout {
    const struct column *columns;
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
