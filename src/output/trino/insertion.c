#include "output/trino/insertion.h"

#include "output/trino/address.h"
#include "util/json.h"
#include "util/number.h"

enum {
    MAX_LISTS_SIZE = 950000 /* Statements end at 1,000,000 characters, unless that was changed. */
};

const struct trino_column trino_columns[TRINO_COLUMN_COUNT] = {
    {"event", "varchar", "k.event"},
    {"timestamp", "bigint", "r.nanoseconds"},
    {"comm", "varchar", "k.comm"},
    {"stack", "array(varchar)", "k.stack"},
    {"srclines", "array(varchar)", "k.srclines"},
    {"pid", "integer", "k.pid"},
    {"tid", "integer", "k.tid"},
    {"syscall", "varchar", "k.syscall"},
    {"fd", "integer", "k.fd"},
    {"file", "varchar", "k.file"},
    {"requested", "bigint", "r.requested"},
    {"bytes", "bigint", "r.bytes"},
    {"duration", "bigint", "r.duration"},
    {"period", "bigint", "r.period"},
    {"host", "varchar", "k.host"},
    {"load_id", "varchar", NULL},
};

/* What rows tend to share. */
struct kind {
    string_id event, comm, file, host;
    int32_t pid, tid, fd;
    int32_t syscall; /* Its index, or -1. */
    stack_id stack;
};

void insertion_init(struct insertion *insertion, struct store *store, struct naming naming)
{
    *insertion = (struct insertion){0};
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

static uint32_t number_of_kind(struct insertion *insertion, struct kind kind)
{
    uint32_t known = insertion->kinds.count;
    uint32_t number = table_intern(&insertion->kinds, KEY_OF(kind));
    if (number < known)
        return number;
    struct buffer *list = &insertion->lists.kinds;
    open_array(list);
    add_integer_if(list, true, number);
    add_name(insertion, list, kind.event);
    add_name(insertion, list, kind.comm);
    add_name(insertion, list, kind.file);
    add_name(insertion, list, kind.host);
    add_text(insertion, list, kind.syscall < 0 ? SLICE("") : slice_of(syscalls[kind.syscall].name));
    add_integer_if(list, kind.pid != UNKNOWN_ID, kind.pid);
    add_integer_if(list, kind.tid != UNKNOWN_ID, kind.tid);
    add_integer_if(list, kind.fd != UNKNOWN_ID, kind.fd);
    add_stack(insertion, kind.stack);
    buffer_add_char(list, ']');
    return number;
}

bool insertion_add(struct insertion *insertion, const struct row *row, string_id host)
{
    struct json_lists *lists = &insertion->lists;
    const struct json_lists before = *lists;
    const struct origin *origin = &row->sample->origin;
    int32_t syscall = row->operation->kind ? (int32_t)syscall_index(row->operation->kind) : -1;
    uint32_t kind = number_of_kind(
        insertion, (struct kind){row->sample->type->name, origin->comm,
                                 row->operation->descriptor.file, host, origin->pid, origin->tid,
                                 row->operation->descriptor.fd, syscall, origin->stack});
    open_array(&lists->rows);
    add_integer_if(&lists->rows, true, kind);
    add_integer_if(&lists->rows, origin->time != UNKNOWN_TIME, (int64_t)origin->time);
    add_integer_if(&lists->rows, row->operation->requested.is_known,
                   row->operation->requested.value);
    add_integer_if(&lists->rows, row->operation->bytes.is_known, row->operation->bytes.value);
    add_integer_if(&lists->rows, row->operation->duration.is_known, row->operation->duration.value);
    add_integer_if(&lists->rows, true, (int64_t)saturating_add(0, row->sample->period));
    buffer_add_char(&lists->rows, ']');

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

static void add_sources_of_rows(const struct json_lists *lists, struct buffer *out)
{
    buffer_add(out, SLICE(" FROM (SELECT * FROM UNNEST("));
    add_list(out, &lists->rows, "ROW(a bigint, b bigint, c bigint, d bigint, e bigint, f bigint)");
    buffer_add(out, SLICE(") AS u(kind, nanoseconds, requested, bytes, duration, period)) r JOIN "
                          "(SELECT kind, event, comm, file, host, syscall, pid, tid, fd, "
                          "transform(levels, i -> "));
    add_list(out, &lists->functions, "varchar");
    buffer_add(out, SLICE("[i]) AS stack, transform(levels, i -> "));
    add_list(out, &lists->sources, "varchar");
    buffer_add(out, SLICE("[i]) AS srclines FROM UNNEST("));
    add_list(out, &lists->kinds,
             "ROW(a bigint, b varchar, c varchar, d varchar, e varchar, f varchar, g integer, "
             "h integer, i integer, j ARRAY(integer))");
    buffer_add(out, SLICE(") AS u(kind, event, comm, file, host, syscall, pid, tid, fd, levels)) k "
                          "ON r.kind = k.kind"));
}

void insertion_write(struct insertion *insertion, struct slice table, unsigned columns,
                     struct slice load_id, struct buffer *out)
{
    buffer_add(out, SLICE("INSERT INTO "));
    buffer_add(out, table);
    for (size_t i = 0; i < TRINO_COLUMN_COUNT; i++)
        if (columns & 1U << i)
            buffer_printf(out, "%s\"%s\"", i ? ", " : " (", trino_columns[i].name);
    for (size_t i = 0; i < TRINO_COLUMN_COUNT; i++) {
        if (!(columns & 1U << i))
            continue;
        buffer_add(out, i ? SLICE(", ") : SLICE(") SELECT "));
        if (trino_columns[i].value)
            buffer_add(out, slice_of(trino_columns[i].value));
        else
            add_quoted(out, load_id, '\'');
    }
    add_sources_of_rows(&insertion->lists, out);
}
