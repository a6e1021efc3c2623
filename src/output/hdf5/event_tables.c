#include "output/hdf5/event_tables.h"

#include <math.h>

#include "model/columns.h"
#include "output/frame_parts.h"
#include "output/hdf5/pandas_store.h"
#include "util/destination.h"
#include "util/id_set.h"
#include "util/number.h"
#include "util/utf8.h"

enum {
    MAX_SPREAD_ITEMS = 32, /* A longer array is one column of text. */
    MAX_NAME_SIZE = 200,
};

/* clang-format off */
enum { INDEX, COMMON_CPU, COMMON_S, COMMON_NS, COMMON_PID, COMMON_TGID, COMMON_COMM, STACK, PERIOD,
       IP, FIRST_OF_OPERATION };
static const char *const event_columns[] = {
    "index", "common_cpu", "common_s", "common_ns", "common_pid", "common_tgid", "common_comm",
    "stack", "common_period", "common_ip"};

static const char *const stack_columns[] = {"index", "depth", "frame"};
static const char *const frame_columns[] = {
    "index", "function", "symbol", "binary", "source_file", "line", "address", "symbol_offset",
    "is_inlined", "is_kernel", "is_jit"};
/* clang-format on */

enum {
    NO_TABLE = 0 /* The members that hold a table hold its number plus 1. */
};

struct event_tables {
    struct row_writer base;
    const struct row_job *job;
    struct destination out;
    struct spool spool;
    size_t *of_events; /* By the index of the type. */
    size_t event_capacity;
    size_t of_stacks, of_frames;
    struct column_list columns;
    size_t current;
    size_t last_column;
    struct table taken_names; /* Of tables; and after a table's number, of its columns. */
    struct table of_fields;   /* A table's number and a field's name -> its column, as a size_t */
    struct id_set stacks, frames;
    struct parts_cache cache;
    struct buffer name, key, text;
};

/* Turns `name` into an identifier that is not taken in that scope. */
static struct slice take_name(struct event_tables *tables, size_t scope, struct slice name)
{
    struct buffer *key = &tables->key;
    buffer_set(key, KEY_OF(scope));
    /* PyTables hides names such as _p_x, and reserves those such as _v_x. */
    if (!name.size || is_digit(name.data[0]) ||
        (name.size > 2 && name.data[0] == '_' && name.data[2] == '_'))
        buffer_add_char(key, 'x');
    name = slice_first(name, MAX_NAME_SIZE);
    for (size_t i = 0; i < name.size; i++)
        buffer_add(key, is_word(name.data[i]) ? (struct slice){name.data + i, 1}
                        : name.data[i] == ':' ? SLICE("__")
                                              : SLICE("_"));
    while (table_find(&tables->taken_names, buffer_slice(key)) != TABLE_MISSING)
        buffer_add_char(key, '_');
    table_intern(&tables->taken_names, buffer_slice(key));
    return slice_after(buffer_slice(key), sizeof scope);
}

static size_t add_table(struct event_tables *tables, struct slice name, const char *const *columns,
                        size_t count)
{
    size_t table = spool_add_table(&tables->spool, name);
    for (size_t i = 0; i < count; i++)
        spool_add_column(&tables->spool, table, take_name(tables, table, slice_of(columns[i])));
    return table + 1;
}

static void put_integer_if(struct event_tables *tables, size_t column, bool is_known, int64_t value)
{
    if (is_known)
        spool_put_number(&tables->spool, column, VALUE_INT64, (uint64_t)value);
}

static void put_small(struct event_tables *tables, size_t column, int32_t value)
{
    if (value != UNKNOWN_ID)
        spool_put_number(&tables->spool, column, VALUE_INT32, (uint64_t)value);
}

static void put_text(struct event_tables *tables, size_t column, struct slice text)
{
    tables->text.size = 0;
    add_valid_utf8(&tables->text, text);
    spool_put_text(&tables->spool, column, buffer_slice(&tables->text));
}

static void put_name(struct event_tables *tables, size_t column, string_id name)
{
    put_text(tables, column, store_string(tables->job->store, name));
}

static void add_frame(struct event_tables *tables, frame_id id)
{
    const struct frame *frame = store_frame(tables->job->store, id);
    struct frame_parts parts = parts_of_frame(&tables->cache, id);
    size_t column = INDEX;
    spool_begin_row(&tables->spool, tables->of_frames - 1);
    put_integer_if(tables, column++, true, id);
    put_name(tables, column++, parts.function);
    put_name(tables, column++, frame->symbol);
    put_name(tables, column++, frame->binary);
    put_name(tables, column++, parts.source_file);
    put_small(tables, column++, parts.line ? parts.line : -1);
    spool_put_number(&tables->spool, column++, VALUE_UINT64,
                     id == TRUNCATED_FRAME ? 0 : frame->address);
    put_integer_if(tables, column++, true,
                   frame->flags & FRAME_HAS_OFFSET ? (int64_t)frame->offset : -1);
    put_small(tables, column++, (frame->flags & FRAME_INLINED) != 0);
    put_small(tables, column++, (frame->flags & FRAME_KERNEL) != 0);
    put_small(tables, column, (frame->flags & FRAME_JIT) != 0);
    spool_end_row(&tables->spool);
}

static void add_stack(struct event_tables *tables, stack_id id)
{
    if (tables->of_stacks == NO_TABLE) {
        tables->of_stacks =
            add_table(tables, SLICE("stacks"), stack_columns, COUNT_OF(stack_columns));
        tables->of_frames =
            add_table(tables, SLICE("frames"), frame_columns, COUNT_OF(frame_columns));
    }
    struct stack stack = shown_frames(&tables->cache.namer, id);
    for (size_t depth = 0; depth < stack.depth; depth++) {
        if (id_set_add(&tables->frames, stack.frames[depth]))
            add_frame(tables, stack.frames[depth]);
        size_t column = INDEX;
        spool_begin_row(&tables->spool, tables->of_stacks - 1);
        put_integer_if(tables, column++, true, id);
        put_small(tables, column++, (int32_t)depth);
        put_integer_if(tables, column, true, stack.frames[depth]);
        spool_end_row(&tables->spool);
    }
}

/* `item` is that of an array, or -1. */
static size_t column_of_field(struct event_tables *tables, struct slice field, int item)
{
    /* The fields of an event nearly always come in the same order. */
    const struct spooled_table *table = &tables->spool.tables[tables->current];
    size_t guess = tables->last_column + 1;
    if (item < 0 && guess < table->column_count &&
        slice_equals(table->columns[guess].name, field) && !slice_ends(field, "_"))
        return tables->last_column = guess;

    struct buffer *name = &tables->name;
    buffer_set(name, KEY_OF(tables->current));
    buffer_add(name, field);
    if (item >= 0) {
        buffer_add_char(name, '_');
        buffer_add_decimal(name, (uint64_t)item);
    }
    size_t *column = table_at(&tables->of_fields, buffer_slice(name));
    if (*column == INDEX)
        *column =
            spool_add_column(&tables->spool, tables->current,
                             take_name(tables, tables->current,
                                       slice_after(buffer_slice(name), sizeof tables->current)));
    return tables->last_column = *column;
}

static bool put_field(void *context, const struct field *field)
{
    struct event_tables *tables = context;
    struct spool *spool = &tables->spool;
    enum value_kind kind = field->is_signed ? VALUE_INT64 : VALUE_UINT64;
    if (field->has_number) {
        spool_put_number(spool, column_of_field(tables, field->name, -1), kind, field->number);
    } else if (field->has_text) {
        put_text(tables, column_of_field(tables, field->name, -1), field->text);
    } else if (field_item_count(field) > MAX_SPREAD_ITEMS) {
        tables->text.size = 0;
        add_field_as_json(&tables->text, field);
        spool_put_text(spool, column_of_field(tables, field->name, -1),
                       buffer_slice(&tables->text));
    } else {
        for (size_t i = 0; i < field_item_count(field); i++)
            spool_put_number(spool, column_of_field(tables, field->name, (int)i), kind,
                             field_item(field, i));
    }
    return !spool->failure.message[0];
}

static void put_common(struct event_tables *tables, const struct row *row)
{
    const struct origin *origin = &row->sample->origin;
    bool has_time = origin->time != UNKNOWN_TIME;
    int64_t whole = (int64_t)(origin->time / NANOSECONDS_PER_SECOND);
    int32_t fraction = (int32_t)(origin->time % NANOSECONDS_PER_SECOND);
    union {
        double seconds;
        uint64_t bits;
    } index = {has_time ? (double)whole + fraction / (double)NANOSECONDS_PER_SECOND : NAN};
    spool_put_number(&tables->spool, INDEX, VALUE_SECONDS, index.bits);
    put_small(tables, COMMON_CPU, row->sample->cpu == UNKNOWN_ID ? -1 : row->sample->cpu);
    put_integer_if(tables, COMMON_S, true, has_time ? whole : -1);
    put_small(tables, COMMON_NS, has_time ? fraction : -1);
    put_small(tables, COMMON_PID, origin->tid == UNKNOWN_ID ? -1 : origin->tid);
    put_small(tables, COMMON_TGID, origin->pid == UNKNOWN_ID ? -1 : origin->pid);
    put_name(tables, COMMON_COMM, origin->comm);
    put_integer_if(tables, STACK, true, origin->stack == EMPTY_STACK ? -1 : (int64_t)origin->stack);
    put_integer_if(tables, PERIOD, true, (int64_t)saturating_add(0, row->sample->period));
    if (row->state.has_ip)
        spool_put_number(&tables->spool, IP, VALUE_UINT64, row->state.ip);
}

static void put_operation(struct event_tables *tables, const struct row *row)
{
    /* A sample that is no call has its descriptor among its fields. */
    struct operation operation = *row->operation;
    if (!operation.kind)
        operation.descriptor.fd = UNKNOWN_ID;
    for (size_t i = 0; i < tables->columns.count; i++) {
        enum cell_type type = tables->columns.all[i]->type;
        struct optional value =
            column_value(tables->columns.all[i], &operation, tables->job->store);
        if (value.is_known && type == CELL_NAME)
            put_name(tables, FIRST_OF_OPERATION + i, (string_id)value.value);
        else if (value.is_known)
            spool_put_number(&tables->spool, FIRST_OF_OPERATION + i,
                             type == CELL_INT64 ? VALUE_INT64 : VALUE_INT32, (uint64_t)value.value);
    }
}

static size_t add_event_table(struct event_tables *tables, struct slice event)
{
    size_t table =
        add_table(tables, take_name(tables, SIZE_MAX, event.size ? event : SLICE("unnamed")),
                  event_columns, COUNT_OF(event_columns));
    for (size_t i = 0; i < tables->columns.count; i++) {
        tables->name.size = 0;
        buffer_printf(&tables->name, "call_%s", tables->columns.all[i]->name);
        spool_add_column(&tables->spool, table - 1,
                         take_name(tables, table - 1, buffer_slice(&tables->name)));
    }
    return table;
}

static void take(void *context, const struct row *row)
{
    struct event_tables *tables = context;
    RESERVE_ZEROED(tables->of_events, tables->event_capacity, (size_t)row->sample->type->index + 1);
    size_t *table = &tables->of_events[row->sample->type->index];
    if (*table == NO_TABLE && !tables->spool.failure.message[0])
        *table = add_event_table(tables, store_string(tables->job->store, row->sample->type->name));
    if (tables->spool.failure.message[0])
        return;
    if (row->sample->origin.stack != EMPTY_STACK &&
        id_set_add(&tables->stacks, row->sample->origin.stack))
        add_stack(tables, row->sample->origin.stack);

    tables->current = *table - 1;
    tables->last_column = FIRST_OF_OPERATION + tables->columns.count - 1;
    spool_begin_row(&tables->spool, tables->current);
    put_common(tables, row);
    put_operation(tables, row);
    walk_shown_fields(&row->sample->payload, put_field, tables);
    spool_end_row(&tables->spool);
}

static bool finish(struct row_writer *base, struct slice verdict, struct error *error)
{
    struct event_tables *tables = (struct event_tables *)base;
    struct error cause;
    if (!write_pandas_store(tables->out.draft_path, &tables->spool, verdict,
                            tables->job->may_use_threads, &cause))
        return fail(error, "cannot write %s: %s", tables->job->target, cause.message);
    bool ok = destination_close(&tables->out, error);
    tables->out.file = NULL;
    return ok;
}

static void destroy(struct row_writer *base)
{
    struct event_tables *tables = (struct event_tables *)base;
    if (tables->out.file)
        destination_abandon(&tables->out);
    spool_deinit(&tables->spool);
    free(tables->of_events);
    table_deinit(&tables->taken_names);
    table_deinit(&tables->of_fields);
    id_set_deinit(&tables->stacks);
    id_set_deinit(&tables->frames);
    parts_cache_deinit(&tables->cache);
    buffer_deinit(&tables->name);
    buffer_deinit(&tables->key);
    buffer_deinit(&tables->text);
    free(tables);
}

struct row_writer *create_hdf5_writer(const struct row_job *job, struct error *error)
{
    struct event_tables *tables = must_malloc(sizeof *tables);
    *tables = (struct event_tables){.base = {{.take = take, .context = tables}, finish, destroy},
                                    .job = job,
                                    .columns = columns_in(IN_HDF5)};
    table_init(&tables->taken_names, 0);
    table_init(&tables->of_fields, sizeof(size_t));
    parts_cache_init(&tables->cache, job->store, job->naming);
    take_name(tables, SIZE_MAX, SLICE("stacks"));
    take_name(tables, SIZE_MAX, SLICE("frames"));

    struct error cause;
    bool ok = destination_open_draft(&tables->out, job->target, "an HDF5 file", error) &&
              (spool_init(&tables->spool, &cause) ||
               fail(error, "cannot write %s: %s", job->target, cause.message));
    return row_writer_if(ok, &tables->base);
}
