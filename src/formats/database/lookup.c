#include "formats/database/lookup.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/database/format.h"

void *lookup_find(struct lookup *lookup, const struct table *table, struct sql_value id)
{
    if (id.kind == SQL_NULL)
        return NULL;
    void *found = id.kind == SQL_INTEGER ? table_get(table, KEY_OF(id.integer)) : NULL;
    lookup->broken_references += !found;
    return found;
}

uint32_t lookup_id(struct lookup *lookup, const struct id_map *map, struct sql_value id)
{
    if (id.kind == SQL_INTEGER && (uint64_t)id.integer < map->dense.count &&
        map->dense.all[id.integer])
        return map->dense.all[id.integer] - 1;
    const uint32_t *found = lookup_find(lookup, &map->sparse, id);
    return found ? *found : 0;
}

struct slice lookup_branches(struct lookup *lookup, struct sql_value id)
{
    lookup->branches.size = 0;
    if (id.kind == SQL_NULL || !lookup->branch_query)
        return SLICE("");
    sql_restart(lookup->branch_query);
    sql_bind(lookup->sql, lookup->branch_query, 0, &id);
    for (struct sql_value values[5];
         sql_next(lookup->sql, lookup->branch_query, values, COUNT_OF(values));) {
        struct branch branch = {
            (uint64_t)integer_or(values[0], 0), (uint64_t)integer_or(values[1], 0),
            (uint64_t)integer_or(values[2], 0), lookup_id(lookup, &lookup->frames, values[3]),
            lookup_id(lookup, &lookup->frames, values[4])};
        buffer_add(&lookup->branches, KEY_OF(branch));
    }
    lookup_end_table(lookup, "branch_rows");
    return buffer_slice(&lookup->branches);
}

void lookup_end_table(struct lookup *lookup, const char *table)
{
    if (lookup->sql->failure && !lookup->first_failure.message[0]) {
        fail(&lookup->first_failure, "%s: table %s: %s", lookup->reading->name, table,
             lookup->sql->cause);
        health_add_unreadable(lookup->reading->health, "%s", lookup->first_failure.message);
    }
    lookup->sql->failure = SQL_FINE;
}

static void *add_entry(struct table *table, struct sql_value id)
{
    int64_t key = integer_or(id, -1);
    return table_at(table, KEY_OF(key));
}

static void map_id(struct id_map *map, struct sql_value id, uint32_t own)
{
    const uint64_t leeway = 1 << 16;
    uint64_t number = (uint64_t)integer_or(id, -1);
    if (number < 8 * map->count++ + leeway && number < INT32_MAX)
        *home_at(&map->dense, (uint32_t)number) = own + 1;
    else
        *(uint32_t *)add_entry(&map->sparse, id) = own;
}

static void take_name(struct lookup *lookup, const struct sql_value *values)
{
    map_id(&lookup->names, values[0],
           store_add_string(lookup->reading->store, text_or_empty(values[1])));
}

static void take_syscall(struct lookup *lookup, const struct sql_value *values)
{
    struct slice name = text_or_empty(values[1]);
    const struct syscall *syscall = syscall_named(name);
    struct stored_syscall *stored = add_entry(&lookup->syscalls, values[0]);
    stored->known = syscall_is_operation(syscall) ? syscall : NULL;
    stored->name = stored->known ? EMPTY_STRING : store_add_string(lookup->reading->store, name);
}

static void take_event(struct lookup *lookup, const struct sql_value *values)
{
    const struct reading *reading = lookup->reading;
    struct slice name = store_string(reading->store, lookup_id(lookup, &lookup->names, values[1]));
    *(const struct event_type **)add_entry(&lookup->events, values[0]) =
        store_add_event_type(reading->store, name);
    if (integer_or(values[2], 0))
        reading->sink.declare(reading->sink.context, name);
}

static void take_thread(struct lookup *lookup, const struct sql_value *values)
{
    *(struct origin *)add_entry(&lookup->threads, values[0]) = (struct origin){
        .pid = (int32_t)integer_or(values[1], UNKNOWN_ID),
        .tid = (int32_t)integer_or(values[2], UNKNOWN_ID),
        .comm = lookup_id(lookup, &lookup->names, values[3]),
    };
}

static string_id source_of(struct lookup *lookup, const struct sql_value *values)
{
    struct store *store = lookup->reading->store;
    string_id file = lookup_id(lookup, &lookup->names, values[FRAME_COLUMN_SOURCE_FILE]);
    if (values[FRAME_COLUMN_LINE].kind != SQL_INTEGER)
        return file;
    struct buffer text = {0};
    buffer_add(&text, store_string(store, file));
    buffer_printf(&text, ":%" PRId64, values[FRAME_COLUMN_LINE].integer);
    string_id source = store_add_string(store, buffer_slice(&text));
    buffer_deinit(&text);
    return source;
}

static void take_frame(struct lookup *lookup, const struct sql_value *values)
{
    struct frame frame = {
        .address = (uint64_t)integer_or(values[FRAME_COLUMN_ADDRESS], 0),
        .offset = (uint64_t)integer_or(values[FRAME_COLUMN_OFFSET], 0),
        .symbol = lookup_id(lookup, &lookup->names, values[FRAME_COLUMN_SYMBOL]),
        .binary = lookup_id(lookup, &lookup->names, values[FRAME_COLUMN_BINARY]),
        .source = source_of(lookup, values),
        .flags = (values[FRAME_COLUMN_OFFSET].kind == SQL_INTEGER ? FRAME_HAS_OFFSET : 0U) |
                 (integer_or(values[FRAME_COLUMN_IS_INLINED], 0) ? FRAME_INLINED : 0U) |
                 (integer_or(values[FRAME_COLUMN_IS_KERNEL], 0) ? FRAME_KERNEL : 0U) |
                 (integer_or(values[FRAME_COLUMN_IS_JIT], 0) ? FRAME_JIT : 0U),
    };
    if (frame.flags & FRAME_JIT && frame.symbol && frame.binary &&
        !frame_flags_of_binary(store_string(lookup->reading->store, frame.binary)))
        frame.flags |= FRAME_SCRIPT;
    map_id(&lookup->frames, values[FRAME_COLUMN_ID],
           values[FRAME_COLUMN_ADDRESS].kind == SQL_NULL
               ? TRUNCATED_FRAME
               : store_add_frame(lookup->reading->store, frame));
}

static void load(struct lookup *lookup, const char *table, const char *columns, size_t column_count,
                 void (*take)(struct lookup *lookup, const struct sql_value *values))
{
    struct buffer query = {0};
    buffer_printf(&query, "SELECT %s FROM %s", columns, table);
    struct sqlite3_stmt *rows = sql_prepare(lookup->sql, buffer_string(&query));
    buffer_deinit(&query);
    struct sql_value values[FRAME_COLUMN_COUNT];
    while (sql_next(lookup->sql, rows, values, column_count))
        take(lookup, values);
    lookup_end_table(lookup, table);
}

/* A stack ends in TRUNCATED_FRAME where the file lacks a frame of it, or may lack the rest. */
static void load_stacks(struct lookup *lookup)
{
    struct sqlite3_stmt *rows =
        sql_prepare(lookup->sql, "SELECT stack, frame FROM stack_rows ORDER BY stack, depth");
    frame_id *frames = must_calloc(MAX_STACK_DEPTH, sizeof *frames);
    struct sql_value values[2];
    for (bool has_row = sql_next(lookup->sql, rows, values, 2); has_row;) {
        int64_t id = integer_or(values[0], -1);
        struct stack stack = {frames, 0};
        for (; has_row && integer_or(values[0], -1) == id;
             has_row = sql_next(lookup->sql, rows, values, 2)) {
            if (stack.depth == MAX_STACK_DEPTH)
                frames[stack.depth - 1] = TRUNCATED_FRAME;
            else if (!stack_is_truncated(stack))
                frames[stack.depth++] = lookup_id(lookup, &lookup->frames, values[1]);
        }
        if (lookup->sql->failure)
            frames[stack.depth - 1] = TRUNCATED_FRAME;
        map_id(&lookup->stacks, sql_integer(id), store_add_stack(lookup->reading->store, stack));
    }
    free(frames);
    lookup_end_table(lookup, "stack_rows");
}

void lookup_init(struct lookup *lookup, struct sql *sql, const struct reading *reading)
{
    *lookup = (struct lookup){.sql = sql, .reading = reading};
    sample_layout_init(&lookup->layout);
    struct id_map *maps[] = {&lookup->names, &lookup->frames, &lookup->stacks};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        table_init(&maps[i]->sparse, sizeof(uint32_t));
    table_init(&lookup->threads, sizeof(struct origin));
    table_init(&lookup->events, sizeof(struct event_type *));
    table_init(&lookup->syscalls, sizeof(struct stored_syscall));

    load(lookup, "names", "id, ifnull(bytes, text)", 2, take_name);
    load(lookup, "syscalls", "id, name", 2, take_syscall);
    load(lookup, "event_rows", "id, name, is_declared", 3, take_event);
    load(lookup, "thread_rows", "id, pid, tid, comm", 4, take_thread);
    load(lookup, "frame_rows", FRAME_COLUMNS, FRAME_COLUMN_COUNT, take_frame);
    load_stacks(lookup);
    /* No record of the kernel's has room for more. */
    lookup->branch_query =
        sql_prepare(sql, "SELECT from_ip, to_ip, flags, from_place, to_place FROM branch_rows "
                         "WHERE branch_stack = ? ORDER BY position LIMIT 4096");
    lookup_end_table(lookup, "branch_rows");
}

void lookup_deinit(struct lookup *lookup)
{
    buffer_deinit(&lookup->branches);
    struct id_map *maps[] = {&lookup->names, &lookup->frames, &lookup->stacks};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        homes_deinit(&maps[i]->dense);
        table_deinit(&maps[i]->sparse);
    }
    table_deinit(&lookup->threads);
    table_deinit(&lookup->events);
    table_deinit(&lookup->syscalls);
}
