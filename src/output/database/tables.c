#include "output/database/tables.h"

#include <stdlib.h>

#include "util/number.h"
#include "util/utf8.h"

static const struct {
    const char *target;
    size_t columns;
    size_t rows;
} insertions[INSERTION_COUNT] = {
    [INSERT_NAME] = {"names", 3, 1},
    [INSERT_EVENT] = {"event_rows", 3, 1},
    [INSERT_THREAD] = {"thread_rows", 4, 1},
    [INSERT_FRAME] = {"frame_rows (" FRAME_COLUMNS ")", FRAME_COLUMN_COUNT, 1},
    [INSERT_STACK] = {"stack_rows", 3, 1},
    [INSERT_SAMPLE] = {"sample_rows (" SAMPLE_COLUMNS ")", SAMPLE_COLUMN_COUNT, 1},
    [INSERT_SAMPLES] = {"sample_rows (" SAMPLE_COLUMNS ")", SAMPLE_COLUMN_COUNT,
                        SAMPLES_PER_INSERT},
    [INSERT_INPUT] = {"inputs", 2, 1},
    [INSERT_FACT] = {"facts", 3, 1},
    [INSERT_HEALTH] = {"health", 2, 1},
    [INSERT_PROBLEM] = {"problems", 2, 1},
};

#define INSERT(tables, insertion, ...) \
    SQL_EXECUTE((tables)->sql, (tables)->insertions[insertion], __VA_ARGS__)

void tables_init(struct tables *tables, struct sql *sql, struct store *store)
{
    *tables = (struct tables){.sql = sql, .store = store, .input = 1};
    frame_namer_init(&tables->namer, store, (struct naming){0});
    table_init(&tables->threads, 0);
}

void tables_deinit(struct tables *tables)
{
    frame_namer_deinit(&tables->namer);
    buffer_deinit(&tables->text);
    free(tables->names.members);
    free(tables->events.members);
    free(tables->frames.members);
    free(tables->stacks.members);
    table_deinit(&tables->threads);
}

void tables_prepare(struct tables *tables)
{
    struct buffer *text = &tables->text;
    for (size_t i = 0; i < INSERTION_COUNT; i++) {
        text->size = 0;
        buffer_printf(text, "INSERT OR REPLACE INTO %s VALUES ", insertions[i].target);
        for (size_t row = 0; row < insertions[i].rows; row++) {
            buffer_add(text, row ? SLICE(",(?") : SLICE("(?"));
            for (size_t column = 1; column < insertions[i].columns; column++)
                buffer_add(text, SLICE(",?"));
            buffer_add_char(text, ')');
        }
        tables->insertions[i] = sql_prepare(tables->sql, buffer_string(text));
    }
}

/* Returns whether the id is new. */
static bool add_id(struct id_set *set, uint32_t id)
{
    RESERVE_ZEROED(set->members, set->size, (size_t)id + 1);
    bool is_new = !set->members[id];
    set->members[id] = true;
    return is_new;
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
    if (id != EMPTY_STRING && add_id(&tables->names, id)) {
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

static struct sql_value known_id(int32_t id)
{
    return sql_integer_if(id != UNKNOWN_ID, id);
}

/* Takes the number off "file:line", if printing it would give the same text again. */
static struct sql_value take_line(struct slice *source)
{
    const char *colon = slice_find_last_char(*source, ':');
    struct slice digits = colon ? slice_between(colon + 1, slice_end(*source)) : SLICE("");
    uint64_t line;
    if (slice_starts(digits, "0") || !take_decimal(&digits, &line) || digits.size ||
        line > INT32_MAX)
        return (struct sql_value){0};
    *source = slice_between(source->data, colon);
    return sql_integer((int64_t)line);
}

void tables_replace_frame(struct tables *tables, frame_id id, frame_id shown)
{
    add_id(&tables->frames, id);
    const struct frame *frame = store_frame(tables->store, shown);
    struct slice source = store_string(tables->store, frame->source);
    struct sql_value values[FRAME_COLUMN_COUNT] = {[FRAME_COLUMN_LINE] = take_line(&source)};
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
    sql_execute(tables->sql, tables->insertions[INSERT_FRAME], values, FRAME_COLUMN_COUNT);
}

static struct sql_value refer_to_stack(struct tables *tables, stack_id id)
{
    if (add_id(&tables->stacks, id)) {
        struct stack stack = store_stack(tables->store, id);
        for (size_t depth = 0; depth < stack.depth; depth++) {
            frame_id frame = stack.frames[depth];
            if (add_id(&tables->frames, frame))
                tables_replace_frame(tables, frame, frame);
            INSERT(tables, INSERT_STACK, sql_integer(id), sql_integer((int64_t)depth),
                   sql_integer(frame));
        }
    }
    return sql_integer_if(id != EMPTY_STACK, id);
}

static struct sql_value refer_to_thread(struct tables *tables, const struct origin *origin)
{
    const uint32_t key[] = {(uint32_t)origin->pid, (uint32_t)origin->tid, origin->comm};
    uint32_t known = tables->threads.count;
    uint32_t id = table_intern(&tables->threads, KEY_OF(key));
    if (id == known)
        INSERT(tables, INSERT_THREAD, sql_integer(id), known_id(origin->pid), known_id(origin->tid),
               refer_to_name(tables, origin->comm));
    return sql_integer(id);
}

static struct sql_value refer_to_event(struct tables *tables, const struct event_type *type,
                                       bool is_declared)
{
    if (add_id(&tables->events, type->index) || is_declared)
        INSERT(tables, INSERT_EVENT, sql_integer(type->index), refer_to_name(tables, type->name),
               sql_integer(is_declared));
    return sql_integer(type->index);
}

static void add_call(struct tables *tables, const struct call *call, struct sql_value *values)
{
    const struct syscall *syscall = call->syscall;
    values[COLUMN_SYSCALL] = sql_integer((int64_t)syscall_index(syscall));
    if (call->has_args && syscall->size_arg != NO_ARG) {
        uint64_t size = call->args[syscall->size_arg];
        values[COLUMN_REQUESTED] = sql_integer((int64_t)saturating_add(0, size));
    }
    values[COLUMN_RESULT] = sql_integer_if(call->has_result, call->result);
    values[COLUMN_DURATION] =
        sql_integer_if(call->duration != UNKNOWN_TIME, (int64_t)call->duration);
    values[COLUMN_HAS_ENTRY] = sql_integer(call->has_entry);
    values[COLUMN_HAS_EXIT] = sql_integer(call->has_exit);
    if (syscall->effect == EFFECT_OPEN)
        values[COLUMN_FILE] = refer_to_name(tables, call->path);
    if (syscall->families == FAMILY_IO) {
        struct descriptor source = call_file(call, true);
        values[COLUMN_SOURCE_FD] = known_id(source.fd);
        values[COLUMN_SOURCE_FILE] = refer_to_name(tables, source.file);
    }
}

void tables_add_row(struct tables *tables, const struct row *row)
{
    struct sql_value *values = tables->waiting[tables->waiting_count];
    memset(values, 0, sizeof tables->waiting[0]);
    /* The id is left to SQLite, which then appends without a search. It counts from 1. */
    tables->sample_count++;
    values[COLUMN_TIME] =
        sql_integer_if(row->origin.time != UNKNOWN_TIME, (int64_t)row->origin.time);
    values[COLUMN_EVENT] = refer_to_event(tables, row->type, false);
    values[COLUMN_THREAD] = refer_to_thread(tables, &row->origin);
    values[COLUMN_CPU] = known_id(row->cpu);
    values[COLUMN_STACK] = refer_to_stack(tables, row->origin.stack);
    values[COLUMN_PERIOD] = sql_integer((int64_t)saturating_add(0, row->period));
    values[COLUMN_FD] = known_id(row->descriptor.fd);
    values[COLUMN_FILE] = refer_to_name(tables, row->descriptor.file);
    if (row->call)
        add_call(tables, row->call, values);

    if (++tables->waiting_count == SAMPLES_PER_INSERT) {
        sql_execute(tables->sql, tables->insertions[INSERT_SAMPLES],
                    (const struct sql_value *)tables->waiting,
                    sizeof tables->waiting / sizeof *values);
        tables->waiting_count = 0;
    }
}

void tables_declare(struct tables *tables, struct slice event_name)
{
    refer_to_event(tables, store_add_event_type(tables->store, event_name), true);
}

void tables_describe(struct tables *tables, struct slice name, struct slice value)
{
    INSERT(tables, INSERT_INPUT, sql_integer(tables->input), {0});
    INSERT(tables, INSERT_FACT, sql_integer(tables->input), sql_text(name),
           valid_text(tables, value));
}

void tables_end_input(struct tables *tables)
{
    INSERT(tables, INSERT_INPUT, sql_integer(tables->input), sql_integer(tables->sample_count));
    tables->input++;
}

static struct sql_value value_of_field(const struct health *health,
                                       const struct health_field *field)
{
    if (field->kind == HEALTH_PERCENT)
        return (struct sql_value){SQL_REAL, .real = health->lost_percent};
    return sql_integer(health_count(health, field));
}

static void add_problem(struct tables *tables, const char *kind, const char *message)
{
    if (message[0])
        INSERT(tables, INSERT_PROBLEM, sql_text(slice_of(kind)),
               valid_text(tables, slice_of(message)));
}

void tables_flush(struct tables *tables, const struct health *health, bool is_finished)
{
    for (size_t i = 0; i < tables->waiting_count; i++)
        sql_execute(tables->sql, tables->insertions[INSERT_SAMPLE], tables->waiting[i],
                    SAMPLE_COLUMN_COUNT);
    tables->waiting_count = 0;

    INSERT(tables, INSERT_HEALTH, sql_text(SLICE(HEALTH_UNFINISHED)), sql_integer(!is_finished));
    for (size_t i = 0; i < health_field_count; i++)
        INSERT(tables, INSERT_HEALTH, sql_text(slice_of(health_fields[i].name)),
               value_of_field(health, &health_fields[i]));

    sql_run(tables->sql, "DELETE FROM problems");
    for (size_t i = 0; i < HEALTH_MAX_EXAMPLES; i++) {
        add_problem(tables, PROBLEM_UNREADABLE, health->examples[i].message);
        add_problem(tables, PROBLEM_ABSENT_BINARY, health->absent_examples[i].message);
    }
    add_problem(tables, PROBLEM_FOREIGN_ARCH, health->foreign_arch);
}
