#include "formats/database/sample_layout.h"

#define ID_IN(table) "INTEGER REFERENCES " table

const char *const sample_table_names[] = {"sample_values", "sample_shapes"};

/* clang-format off */
static const struct stored_column own_columns[COLUMN_OF_OPERATION] = {
    [COLUMN_SHAPE]        = {"shape",        ID_IN("sample_shapes"), 2, .table = SAMPLE_VALUES},
    [COLUMN_TIME]         = {"time",         "INTEGER",              1, .table = SAMPLE_VALUES},
    [COLUMN_EVENT]        = {"event",        ID_IN("event_rows"),    1, .table = SAMPLE_SHAPES},
    [COLUMN_THREAD]       = {"thread",       ID_IN("thread_rows"),   1, .table = SAMPLE_SHAPES},
    [COLUMN_CPU]          = {"cpu",          "INTEGER",              1, .table = SAMPLE_VALUES},
    [COLUMN_STACK]        = {"stack",        "INTEGER",              1, .table = SAMPLE_SHAPES},
    [COLUMN_PERIOD]       = {"period",       "INTEGER",              1, .table = SAMPLE_VALUES},
    [COLUMN_SYSCALL]      = {"syscall",      ID_IN("syscalls"),      1, .table = SAMPLE_SHAPES},
    [COLUMN_IP]           = {"ip",           "INTEGER",              1, .table = SAMPLE_SHAPES},
    [COLUMN_MODE]         = {"mode",         "INTEGER",              1, .table = SAMPLE_SHAPES},
    [COLUMN_PLACE]        = {"place",        ID_IN("frame_rows"),    1, .table = SAMPLE_SHAPES},
    [COLUMN_BRANCH_STACK] = {"branch_stack", "INTEGER",              1, .table = SAMPLE_SHAPES},
    [COLUMN_FIELDS]       = {"fields",       "TEXT",                 1, .table = SAMPLE_VALUES},
};
/* clang-format on */

static struct stored_column as_stored(const struct operation_column *column)
{
    /* The Python module goes by the declared types of the columns from after version 1. */
    const char *type = column->type == CELL_NAME                        ? ID_IN("names")
                       : column->type == CELL_BOOL && column->since > 1 ? "BOOLEAN"
                                                                        : "INTEGER";
    return (struct stored_column){column->name, type, column->since,
                                  .table =
                                      column->targets & VARIES ? SAMPLE_VALUES : SAMPLE_SHAPES};
}

void sample_layout_init(struct sample_layout *layout)
{
    *layout = (struct sample_layout){.operation = columns_in(IN_DATABASE)};
    layout->count = COLUMN_OF_OPERATION + layout->operation.count;
    for (size_t i = 0; i < layout->count; i++) {
        struct stored_column *column = &layout->all[i];
        *column = i < COLUMN_OF_OPERATION
                      ? own_columns[i]
                      : as_stored(layout->operation.all[i - COLUMN_OF_OPERATION]);
        column->position = layout->widths[column->table]++;
    }
}
