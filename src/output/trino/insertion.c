#include "output/trino/insertion.h"

#include "output/trino/address.h"
#include "util/json.h"

enum {
    MAX_LISTS_SIZE = 950000 /* Statements end at 1,000,000 characters, unless that was changed. */
};

const char *trino_type(enum cell_type type)
{
    static const char *const types[] = {
        [CELL_BOOL] = "boolean",          [CELL_INT32] = "integer",
        [CELL_INT64] = "bigint",          [CELL_NAME] = "varchar",
        [CELL_TEXT] = "varchar",          [CELL_FUNCTIONS] = "array(varchar)",
        [CELL_SOURCES] = "array(varchar)"};
    return types[type];
}

/* The layer of the statement that has a column. */
enum layer {
    IN_ROWS,
    IN_KINDS,
    IN_NEITHER, /* The load id is a constant, and the source lines go with the stack. */
};

static enum layer layer_of(enum cell_type type)
{
    return type == CELL_INT64                          ? IN_ROWS
           : type == CELL_TEXT || type == CELL_SOURCES ? IN_NEITHER
                                                       : IN_KINDS;
}

void insertion_init(struct insertion *insertion, struct store *store, struct naming naming)
{
    *insertion = (struct insertion){.layout = layout_of_table(TABLE_IN_TRINO, store),
                                    .context.columns = columns_in(IN_TRINO)};
    parts_cache_init(&insertion->cache, store, naming);
    table_init(&insertion->levels, 0);
    table_init(&insertion->kinds, 0);
}

void insertion_deinit(struct insertion *insertion)
{
    parts_cache_deinit(&insertion->cache);
    table_deinit(&insertion->levels);
    table_deinit(&insertion->kinds);
    buffer_deinit(&insertion->lists.functions);
    buffer_deinit(&insertion->lists.sources);
    buffer_deinit(&insertion->lists.kinds);
    buffer_deinit(&insertion->lists.rows);
    buffer_deinit(&insertion->text);
}

void insertion_clear(struct insertion *insertion)
{
    struct json_lists *lists = &insertion->lists;
    table_clear(&insertion->levels);
    table_clear(&insertion->kinds);
    lists->functions.size = lists->sources.size = lists->kinds.size = lists->rows.size = 0;
    insertion->row_count = 0;
}

static void begin_item(struct buffer *list)
{
    if (list->size && list->data[list->size - 1] != '[')
        buffer_add_char(list, ',');
}

/* The JSON stands in an SQL literal, so it spells an apostrophe as an escape. */
static void add_text(struct insertion *insertion, struct buffer *list, struct slice text)
{
    begin_item(list);
    insertion->text.size = 0;
    if (text.size)
        add_json_string(&insertion->text, text);
    struct slice rest = text.size ? buffer_slice(&insertion->text) : SLICE("null");
    for (buffer_add(list, slice_split(&rest, "'")); rest.size;
         buffer_add(list, slice_split(&rest, "'")))
        buffer_add(list, SLICE("\\u0027"));
}

static void add_name(struct insertion *insertion, struct buffer *list, string_id name)
{
    add_text(insertion, list, store_string(insertion->cache.store, name));
}

static void add_integer_if(struct buffer *list, bool is_known, int64_t value)
{
    begin_item(list);
    if (is_known)
        buffer_add_signed(list, value);
    else
        buffer_add(list, SLICE("null"));
}

static void open_array(struct buffer *list)
{
    begin_item(list);
    buffer_add_char(list, '[');
}

static void add_stack(struct insertion *insertion, stack_id id)
{
    struct json_lists *lists = &insertion->lists;
    struct stack_levels stack = levels_of_stack(&insertion->cache, id);
    open_array(&lists->kinds);
    for (const struct stack_level *level = stack.levels; level < stack.levels + stack.count;
         level++) {
        const string_id key[] = {level->function, level->source};
        uint32_t known = insertion->levels.count;
        uint32_t index = table_intern(&insertion->levels, KEY_OF(key));
        if (index == known) {
            add_name(insertion, &lists->functions, level->function);
            add_name(insertion, &lists->sources, level->source);
        }
        add_integer_if(&lists->kinds, true, (int64_t)index + 1);
    }
    buffer_add_char(&lists->kinds, ']');
}

static void add_cells(struct insertion *insertion, enum layer layer, uint32_t kind,
                      const struct cell *cells)
{
    struct buffer *list = layer == IN_ROWS ? &insertion->lists.rows : &insertion->lists.kinds;
    open_array(list);
    add_integer_if(list, true, kind);
    for (size_t i = 0; i < insertion->layout.column_count; i++) {
        enum cell_type type = insertion->layout.columns[i].type;
        if (layer_of(type) != layer)
            continue;
        if (type == CELL_FUNCTIONS)
            add_stack(insertion, (stack_id)cells[i].integer);
        else if (type == CELL_NAME)
            add_name(insertion, list, (string_id)cells[i].integer);
        else
            add_integer_if(list, cells[i].is_known, cells[i].integer);
    }
    buffer_add_char(list, ']');
}

bool insertion_add(struct insertion *insertion, const struct row *row)
{
    struct json_lists *lists = &insertion->lists;
    const struct json_lists before = *lists;
    struct cell cells[MAX_CELLS];
    cells_for_trino(insertion->cache.store, row, &insertion->context, cells);
    int32_t key[MAX_CELLS] = {0};
    for (size_t i = 0; i < insertion->layout.column_count; i++)
        if (layer_of(insertion->layout.columns[i].type) == IN_KINDS)
            key[i] = cells[i].is_known ? (int32_t)cells[i].integer : UNKNOWN_ID;
    uint32_t known = insertion->kinds.count;
    uint32_t kind = table_intern(&insertion->kinds, KEY_OF(key));
    if (kind == known)
        add_cells(insertion, IN_KINDS, kind, cells);
    add_cells(insertion, IN_ROWS, kind, cells);

    size_t size =
        lists->functions.size + lists->sources.size + lists->kinds.size + lists->rows.size;
    if (size <= MAX_LISTS_SIZE || insertion->row_count == 0) {
        insertion->row_count++;
        return true;
    }
    lists->functions.size = before.functions.size;
    lists->sources.size = before.sources.size;
    lists->kinds.size = before.kinds.size;
    lists->rows.size = before.rows.size;
    return false;
}

static void add_list(struct buffer *out, const struct buffer *list, const char *item_type)
{
    buffer_add(out, SLICE("CAST(json_parse('["));
    buffer_add(out, buffer_slice(list));
    buffer_printf(out, "]') AS ARRAY(%s))", item_type);
}

/* Appends a list as a relation. It has `kind`, and each column of its layer as cN. */
static void add_layer(const struct insertion *insertion, enum layer layer, struct buffer *out)
{
    struct buffer types = {0};
    struct buffer names = {0};
    buffer_add(&types, SLICE("ROW(kind bigint"));
    for (size_t i = 0; i < insertion->layout.column_count; i++) {
        enum cell_type type = insertion->layout.columns[i].type;
        if (layer_of(type) != layer)
            continue;
        buffer_printf(&types, ", c%zu %s", i,
                      type == CELL_FUNCTIONS ? "ARRAY(integer)" : trino_type(type));
        buffer_printf(&names, type == CELL_FUNCTIONS ? ", levels" : ", c%zu", i);
    }
    buffer_add_char(&types, ')');
    buffer_add(out, SLICE(" FROM UNNEST("));
    add_list(out, layer == IN_ROWS ? &insertion->lists.rows : &insertion->lists.kinds,
             buffer_string(&types));
    buffer_printf(out, ") AS u(kind%s)", buffer_string(&names));
    buffer_deinit(&types);
    buffer_deinit(&names);
}

void insertion_write(struct insertion *insertion, struct slice table, uint64_t columns,
                     struct slice load_id, struct buffer *out)
{
    const struct table_layout *layout = &insertion->layout;
    buffer_add(out, SLICE("INSERT INTO "));
    buffer_add(out, table);
    for (size_t i = 0; i < layout->column_count; i++)
        if (columns >> i & 1)
            buffer_printf(out, "%s\"%s\"", i ? ", " : " (", layout->columns[i].name);
    for (size_t i = 0; i < layout->column_count; i++) {
        enum cell_type type = layout->columns[i].type;
        if (!(columns >> i & 1))
            continue;
        buffer_add(out, i ? SLICE(", ") : SLICE(") SELECT "));
        if (type == CELL_TEXT)
            add_quoted(out, load_id, '\'');
        else if (type == CELL_FUNCTIONS || type == CELL_SOURCES)
            buffer_add(out, slice_of(layout->columns[i].name));
        else
            buffer_printf(out, "c%zu", i);
    }
    buffer_add(out, SLICE(" FROM (SELECT *"));
    add_layer(insertion, IN_ROWS, out);
    buffer_add(out, SLICE(") r JOIN (SELECT *, transform(levels, i -> "));
    add_list(out, &insertion->lists.functions, "varchar");
    buffer_add(out, SLICE("[i]) AS stack, transform(levels, i -> "));
    add_list(out, &insertion->lists.sources, "varchar");
    buffer_add(out, SLICE("[i]) AS srclines"));
    add_layer(insertion, IN_KINDS, out);
    buffer_add(out, SLICE(") k ON r.kind = k.kind"));
}
