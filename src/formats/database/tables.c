#include "formats/database/tables.h"

#include "model/location.h"
#include "model/sink.h"
#include "util/number.h"
#include "util/units.h"
#include "util/utf8.h"

static const struct sql_insertion insertions[INSERTION_COUNT] = {
    [INSERT_NAME] = {"names", .columns = 3},
    [INSERT_EVENT] = {"event_rows", .columns = 3},
    [INSERT_THREAD] = {"thread_rows", .columns = 4},
    [INSERT_FRAME] = {"frame_rows (" FRAME_COLUMNS ")", .columns = FRAME_COLUMN_COUNT},
    [INSERT_STACK] = {"stack_rows", .columns = 3},
    [INSERT_BRANCH] = {"branch_rows", .columns = 7},
    [INSERT_INPUT] = {"inputs", .columns = 2},
    [INSERT_FACT] = {"facts", .columns = 3},
    [INSERT_HEALTH] = {"health", .columns = 2},
    [INSERT_PROBLEM] = {"problems", .columns = 2},
};

#define INSERT(tables, insertion, ...) \
    insert(tables, insertion, (const struct sql_value[]){__VA_ARGS__})

static void insert(struct tables *tables, enum insertion insertion, const struct sql_value *values)
{
    worker_wait(&tables->queue.worker);
    sql_execute(tables->sql, tables->insertions[insertion], values, insertions[insertion].columns);
}

void tables_init(struct tables *tables, struct sql *sql, struct store *store)
{
    *tables = (struct tables){.sql = sql, .store = store, .input = 1, .start = UNKNOWN_TIME};
    sample_queue_init(&tables->queue, sql);
    frame_namer_init(&tables->namer, store, (struct naming){0});
    table_init(&tables->threads, 0);
    branch_stacks_init(&tables->branch_stacks);
}

void tables_deinit(struct tables *tables)
{
    frame_namer_deinit(&tables->namer);
    buffer_deinit(&tables->text);
    id_set_deinit(&tables->names);
    id_set_deinit(&tables->events);
    id_set_deinit(&tables->frames);
    id_set_deinit(&tables->stacks);
    branch_stacks_deinit(&tables->branch_stacks);
    sample_queue_deinit(&tables->queue);
    table_deinit(&tables->threads);
}

void tables_prepare(struct tables *tables)
{
    for (size_t i = 0; i < INSERTION_COUNT; i++)
        tables->insertions[i] = sql_prepare_insertion(tables->sql, insertions[i], 1);
    sample_queue_prepare(&tables->queue);
}

/* Valid until the next call. */
static struct sql_value valid_text(struct tables *tables, struct slice bytes)
{
    tables->text.size = 0;
    add_valid_utf8(&tables->text, bytes);
    return sql_text(buffer_slice(&tables->text));
}

static struct sql_value refer_to_name(struct tables *tables, string_id id)
{
    if (id != EMPTY_STRING && id_set_add(&tables->names, id)) {
        struct slice bytes = store_string(tables->store, id);
        struct sql_value text = valid_text(tables, bytes);
        INSERT(tables, INSERT_NAME, sql_integer(id), text,
               {slice_equals(text.bytes, bytes) ? SQL_NULL : SQL_BLOB, .bytes = bytes});
    }
    return sql_integer_if(id != EMPTY_STRING, id);
}

static struct sql_value refer_to_text(struct tables *tables, struct slice text)
{
    return refer_to_name(tables, store_add_string(tables->store, text));
}

static struct sql_value id_or_null(int32_t id)
{
    return sql_integer_if(id != UNKNOWN_ID, id);
}

void tables_replace_frame(struct tables *tables, frame_id id, frame_id shown)
{
    id_set_add(&tables->frames, id);
    const struct frame *frame = store_frame(tables->store, shown);
    struct slice source = store_string(tables->store, frame->source);
    int32_t line = take_source_line(&source);
    struct sql_value values[FRAME_COLUMN_COUNT] = {[FRAME_COLUMN_LINE] =
                                                       sql_integer_if(line, line)};
    values[FRAME_COLUMN_ID] = sql_integer(id);
    values[FRAME_COLUMN_FUNCTION] = refer_to_text(tables, frame_name(&tables->namer, shown));
    values[FRAME_COLUMN_SYMBOL] = refer_to_name(tables, frame->symbol);
    values[FRAME_COLUMN_OFFSET] =
        sql_integer_if(frame->flags & FRAME_HAS_OFFSET, (int64_t)frame->offset);
    values[FRAME_COLUMN_BINARY] = refer_to_name(tables, frame->binary);
    values[FRAME_COLUMN_ADDRESS] =
        sql_integer_if(shown != TRUNCATED_FRAME, (int64_t)frame->address);
    values[FRAME_COLUMN_SOURCE_FILE] = refer_to_text(tables, source);
    values[FRAME_COLUMN_IS_INLINED] = sql_integer((frame->flags & FRAME_INLINED) != 0);
    values[FRAME_COLUMN_IS_KERNEL] = sql_integer((frame->flags & FRAME_KERNEL) != 0);
    values[FRAME_COLUMN_IS_JIT] = sql_integer((frame->flags & FRAME_JIT) != 0);
    insert(tables, INSERT_FRAME, values);
}

static struct sql_value refer_to_frame(struct tables *tables, frame_id id)
{
    if (id_set_add(&tables->frames, id))
        tables_replace_frame(tables, id, id);
    return sql_integer(id);
}

static struct sql_value refer_to_location(struct tables *tables, frame_id id)
{
    return id == NO_LOCATION ? (struct sql_value){0} : refer_to_frame(tables, id);
}

static struct sql_value refer_to_branches(struct tables *tables, struct slice bytes)
{
    struct branch_stack stack = branch_stacks_add(&tables->branch_stacks, bytes);
    for (size_t i = 0; i < stack.new_count; i++) {
        const struct branch *branch = &stack.branches[i];
        INSERT(tables, INSERT_BRANCH, sql_integer(stack.id), sql_integer((int64_t)i),
               sql_integer((int64_t)branch->from), sql_integer((int64_t)branch->to),
               sql_integer((int64_t)branch->flags),
               refer_to_location(tables, branch->from_location),
               refer_to_location(tables, branch->to_location));
    }
    return sql_integer_if(stack.id, stack.id);
}

static struct sql_value refer_to_stack(struct tables *tables, stack_id id)
{
    if (id_set_add(&tables->stacks, id)) {
        struct stored_stack stack = store_stack(tables->store, id);
        for (size_t depth = 0; depth < stack.depth; depth++)
            INSERT(tables, INSERT_STACK, sql_integer(id), sql_integer((int64_t)depth),
                   refer_to_frame(tables, stack_frame(stack, depth)));
    }
    return sql_integer_if(id != EMPTY_STACK, id);
}

static struct sql_value refer_to_thread(struct tables *tables, const struct origin *origin)
{
    const uint32_t key[] = {(uint32_t)origin->pid, (uint32_t)origin->tid, origin->comm};
    uint32_t known = tables->threads.count;
    if (known && slice_equals(table_key(&tables->threads, tables->last_thread), KEY_OF(key)))
        return sql_integer(tables->last_thread);
    uint32_t id = tables->last_thread = table_intern(&tables->threads, KEY_OF(key));
    if (id == known)
        INSERT(tables, INSERT_THREAD, sql_integer(id), id_or_null(origin->pid),
               id_or_null(origin->tid), refer_to_name(tables, origin->comm));
    return sql_integer(id);
}

static struct sql_value refer_to_event(struct tables *tables, const struct event_type *type,
                                       bool is_declared)
{
    if (id_set_add(&tables->events, type->index) || is_declared)
        INSERT(tables, INSERT_EVENT, sql_integer(type->index), refer_to_name(tables, type->name),
               sql_integer(is_declared));
    return sql_integer(type->index);
}

static void set_column(const struct tables *tables, struct queued_sample *sample,
                       enum sample_column column, struct sql_value value)
{
    set_number(&tables->queue, sample, column, known_if(value.kind == SQL_INTEGER, value.integer));
}

static void set_operation(struct tables *tables, struct queued_sample *sample,
                          const struct operation *operation)
{
    const struct syscall *kind = operation->kind;
    set_column(tables, sample, COLUMN_SYSCALL,
               sql_integer_if(kind, kind ? (int64_t)syscall_index(kind) : 0));
    const struct column_list *columns = &tables->queue.layout.operation;
    for (size_t i = 0; i < columns->count; i++) {
        struct optional value = column_value(columns->all[i], operation, tables->store);
        if (value.is_known && columns->all[i]->type == CELL_NAME)
            refer_to_name(tables, (string_id)value.value);
        set_number(&tables->queue, sample, COLUMN_OF_OPERATION + i, value);
    }
}

static void add_row(void *context, const struct row *row)
{
    struct tables *tables = context;
    const struct origin *origin = &row->sample->origin;
    const struct cpu_state *state = &row->state;
    struct queued_sample sample; /* It is slow to clear. */
    sample.rows[SAMPLE_VALUES].known = sample.rows[SAMPLE_SHAPES].known = 0;
    set_column(tables, &sample, COLUMN_TIME,
               sql_integer_if(origin->time != UNKNOWN_TIME, (int64_t)origin->time));
    set_column(tables, &sample, COLUMN_EVENT, refer_to_event(tables, row->sample->type, false));
    set_column(tables, &sample, COLUMN_THREAD, refer_to_thread(tables, origin));
    set_column(tables, &sample, COLUMN_CPU, id_or_null(row->sample->cpu));
    set_column(tables, &sample, COLUMN_STACK, refer_to_stack(tables, origin->stack));
    set_column(tables, &sample, COLUMN_PERIOD,
               sql_integer((int64_t)saturating_add(0, row->sample->period)));
    set_column(tables, &sample, COLUMN_IP, sql_integer_if(state->has_ip, (int64_t)state->ip));
    set_column(tables, &sample, COLUMN_MODE,
               sql_integer_if(state->mode != CPU_MODE_UNKNOWN, state->mode));
    set_column(tables, &sample, COLUMN_PLACE, refer_to_location(tables, state->location));
    set_column(tables, &sample, COLUMN_BRANCH_STACK,
               state->branches.size ? refer_to_branches(tables, state->branches)
                                    : (struct sql_value){0});
    set_operation(tables, &sample, row->operation);
    tables->text.size = 0;
    add_fields_as_json(&tables->text, &row->sample->payload);
    sample_queue_add(&tables->queue, &sample, buffer_slice(&tables->text));
    tables->sample_count++;
    tables->start = origin->time < tables->start ? origin->time : tables->start;
}

static void declare(void *context, struct slice event_name)
{
    struct tables *tables = context;
    refer_to_event(tables, store_add_event_type(tables->store, event_name), true);
}

static void add_fact(struct tables *tables, struct slice name, struct slice value)
{
    INSERT(tables, INSERT_INPUT, sql_integer(tables->input), {0});
    struct buffer valid_name = {0};
    add_valid_utf8(&valid_name, name);
    INSERT(tables, INSERT_FACT, sql_integer(tables->input), sql_text(buffer_slice(&valid_name)),
           valid_text(tables, value));
    buffer_deinit(&valid_name);
}

static void describe(void *context, struct slice name, struct slice value)
{
    struct tables *tables = context;
    uint64_t start;
    if (!slice_is(name, FACT_START))
        add_fact(tables, name, value);
    else if (take_decimal(&value, &start) && start < tables->start)
        tables->start = start;
}

static void end_input(void *context)
{
    struct tables *tables = context;
    if (tables->start != UNKNOWN_TIME)
        add_fact(tables, SLICE(FACT_START), slice_of(exact_count(tables->start).text));
    tables->start = UNKNOWN_TIME;
    INSERT(tables, INSERT_INPUT, sql_integer(tables->input), sql_integer(tables->sample_count));
    tables->input++;
}

struct row_sink tables_sink(struct tables *tables)
{
    return (struct row_sink){add_row, tables, declare, describe, end_input};
}

static struct sql_value value_of_field(const struct health *health,
                                       const struct health_field *field)
{
    if (field->kind == HEALTH_PERCENT)
        return (struct sql_value){SQL_REAL, .real = health->lost_percent};
    return sql_integer(health_count(health, field));
}

static void add_problem(void *tables, const char *kind, const char *message)
{
    INSERT(tables, INSERT_PROBLEM, sql_text(slice_of(kind)), valid_text(tables, slice_of(message)));
}

void tables_flush(struct tables *tables, const struct health *health, bool is_finished)
{
    sample_queue_flush(&tables->queue);
    INSERT(tables, INSERT_HEALTH, sql_text(SLICE(HEALTH_UNFINISHED)), sql_integer(!is_finished));
    for (size_t i = 0; i < health_field_count; i++)
        INSERT(tables, INSERT_HEALTH, sql_text(slice_of(health_fields[i].name)),
               value_of_field(health, &health_fields[i]));

    sql_run(tables->sql, "DELETE FROM problems");
    visit_problems(health, add_problem, tables);
}
