#include "formats/database/sample_cursor.h"

#include <stdlib.h>

enum {
    RECENT_SHAPE_COUNT = 1 << 13
};

static bool is_only_for_tables(size_t column)
{
    return column >= COLUMN_IP && column <= COLUMN_FIELDS;
}

const char *table_of_samples(int version, enum sample_table table)
{
    return version == 1 ? "sample_rows" : sample_table_names[table];
}

static struct sample_query prepare_query(struct lookup *lookup, int version,
                                         enum sample_table table, const char *ending)
{
    struct sample_query query = {.table = table_of_samples(version, table)};
    struct buffer text = {0};
    buffer_add(&text, SLICE("SELECT id"));
    for (size_t i = 0; i < lookup->layout.count; i++) {
        const struct stored_column *column = &lookup->layout.all[i];
        if (column->since > version || (version > 1 && column->table != table) ||
            (is_only_for_tables(i) && !lookup->reading->sink.take_row))
            continue;
        buffer_printf(&text, ", %s", column->name);
        query.columns[query.count++] = (uint8_t)i;
    }
    buffer_printf(&text, " FROM %s %s", query.table, ending);
    query.statement = sql_prepare(lookup->sql, buffer_string(&text));
    buffer_deinit(&text);
    lookup_end_table(lookup, query.table);
    return query;
}

void sample_cursor_init(struct sample_cursor *cursor, struct lookup *lookup, int version)
{
    *cursor = (struct sample_cursor){
        lookup, .samples = prepare_query(lookup, version, SAMPLE_VALUES, "ORDER BY id")};
    if (version == 1)
        return;
    cursor->shapes = prepare_query(lookup, version, SAMPLE_SHAPES, "WHERE id = ?");
    cursor->recent_shapes =
        must_calloc(RECENT_SHAPE_COUNT * (1 + cursor->shapes.count), sizeof(struct sql_value));
}

void sample_cursor_deinit(struct sample_cursor *cursor)
{
    lookup_end_table(cursor->lookup, cursor->samples.table);
    free(cursor->recent_shapes);
}

/* Only numbers are read from a shape, so it does not matter that a text would not last. */
static const struct sql_value *find_shape(struct sample_cursor *cursor, struct sql_value id)
{
    if (id.kind != SQL_INTEGER || !cursor->shapes.statement)
        return NULL;
    size_t width = 1 + cursor->shapes.count;
    struct sql_value *shape =
        &cursor->recent_shapes[(uint64_t)id.integer % RECENT_SHAPE_COUNT * width];
    if (shape->kind == SQL_INTEGER && shape->integer == id.integer)
        return shape;
    struct sql *sql = cursor->lookup->sql;
    sql_restart(cursor->shapes.statement);
    sql_bind(sql, cursor->shapes.statement, 0, &id);
    bool is_found = sql_next(sql, cursor->shapes.statement, shape, width);
    lookup_end_table(cursor->lookup, cursor->shapes.table);
    return is_found ? shape : NULL;
}

static void take_values(struct sample_cursor *cursor, const struct sample_query *query,
                        const struct sql_value *row)
{
    for (size_t i = 0; i < query->count; i++)
        cursor->values[query->columns[i]] = row[1 + i];
}

bool sample_cursor_next(struct sample_cursor *cursor)
{
    struct sql_value row[1 + MAX_SAMPLE_COLUMNS];
    while (
        sql_next(cursor->lookup->sql, cursor->samples.statement, row, 1 + cursor->samples.count)) {
        cursor->id = integer_or(row[0], 0);
        take_values(cursor, &cursor->samples, row);
        if (!cursor->recent_shapes)
            return true;
        const struct sql_value *shape = find_shape(cursor, cursor->values[COLUMN_SHAPE]);
        if (shape) {
            take_values(cursor, &cursor->shapes, shape);
            return true;
        }
        cursor->lookup->broken_references++;
    }
    return false;
}
