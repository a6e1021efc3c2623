#include "formats/database/contents.h"

#include <inttypes.h>

#include "formats/database/format.h"
#include "formats/database/lookup.h"
#include "formats/database/sample_cursor.h"
#include "formats/database/stored_fields.h"
#include "util/units.h"

static void read_operation(struct lookup *lookup, const struct sql_value *values,
                           struct operation *operation)
{
    for (size_t i = 0; i < lookup->layout.operation.count; i++) {
        const struct operation_column *column = lookup->layout.operation.all[i];
        column_set(column, operation,
                   column->type == CELL_NAME
                       ? known_name(lookup_id(lookup, &lookup->names, values[i]))
                       : known_if(values[i].kind == SQL_INTEGER, integer_or(values[i], 0)));
    }
    if (operation->kind && operation->kind->returns_bytes)
        operation->bytes = bytes_in_result(operation->result);
}

static void read_details(struct lookup *lookup, const struct sql_value *values,
                         struct sample *sample)
{
    int64_t mode = integer_or(values[COLUMN_MODE], CPU_MODE_UNKNOWN);
    sample->state = (struct cpu_state){
        .ip = (uint64_t)integer_or(values[COLUMN_IP], 0),
        .has_ip = values[COLUMN_IP].kind == SQL_INTEGER,
        .mode = mode > 0 && mode <= CPU_MODE_GUEST_USER ? (enum cpu_mode)mode : CPU_MODE_UNKNOWN,
        .location = lookup_id(lookup, &lookup->frames, values[COLUMN_PLACE]),
        .branches = lookup_branches(lookup, values[COLUMN_BRANCH_STACK]),
    };
    sample->payload = stored_payload(text_or_empty(values[COLUMN_FIELDS]));
}

static void deliver_row(struct lookup *lookup, const struct sql_value *values)
{
    const struct sink *sink = &lookup->reading->sink;
    const struct event_type *const *type =
        lookup_find(lookup, &lookup->events, values[COLUMN_EVENT]);
    const struct origin *thread = lookup_find(lookup, &lookup->threads, values[COLUMN_THREAD]);
    struct stored_syscall *kind = lookup_find(lookup, &lookup->syscalls, values[COLUMN_SYSCALL]);
    struct sample sample = {
        .type = type ? *type : store_add_event_type(lookup->reading->store, SLICE("")),
        .origin = thread ? *thread : (struct origin){.pid = UNKNOWN_ID, .tid = UNKNOWN_ID},
        .cpu = (int32_t)integer_or(values[COLUMN_CPU], UNKNOWN_ID),
        .period = (uint64_t)integer_or(values[COLUMN_PERIOD], 1),
    };
    sample.origin.time = (uint64_t)integer_or(values[COLUMN_TIME], (int64_t)UNKNOWN_TIME);
    sample.origin.stack = lookup_id(lookup, &lookup->stacks, values[COLUMN_STACK]);
    if (sink->take_row)
        read_details(lookup, values, &sample);

    if (kind)
        kind->calls++;
    struct operation operation = {kind ? kind->known : NULL, sample.origin, .cpu = sample.cpu};
    read_operation(lookup, values + COLUMN_OF_OPERATION, &operation);

    sample.syscall = operation.kind ? operation.kind : sample.type->role.syscall;
    sink_take_paired(sink, &sample, &operation);
}

/* The inputs that the recording was made from, in order. */
struct input_walk {
    struct lookup *lookup;
    struct sqlite3_stmt *inputs;
    struct sqlite3_stmt *facts;
    struct sql_value fact[3];
    bool has_fact;
    bool has_begun;
    int version;
    int64_t last_sample; /* Of the current input. */
};

/* For a recording that is old or unfinished. Its samples are those after `before`. */
static void describe_start(struct input_walk *walk, int64_t before)
{
    struct sql *sql = walk->lookup->sql;
    const struct sink *sink = &walk->lookup->reading->sink;
    struct buffer query = {0};
    buffer_printf(
        &query, "SELECT CAST(min(time) AS TEXT) FROM %s WHERE id > %" PRId64 " AND id <= %" PRId64,
        table_of_samples(walk->version, SAMPLE_VALUES), before, walk->last_sample);
    struct sql_value start;
    if (sql_next(sql, sql_prepare(sql, buffer_string(&query)), &start, 1) && start.kind == SQL_TEXT)
        sink->describe(sink->context, SLICE(FACT_START), start.bytes);
    /* Damage is reported when the rows are read. */
    sql->failure = SQL_FINE;
    buffer_deinit(&query);
}

static bool begin_next_input(struct input_walk *walk)
{
    struct sql *sql = walk->lookup->sql;
    const struct sink *sink = &walk->lookup->reading->sink;
    struct sql_value input[2];
    int64_t before = walk->last_sample;
    walk->last_sample = INT64_MAX;
    if (!sql_next(sql, walk->inputs, input, COUNT_OF(input))) {
        walk->inputs = NULL;
        lookup_end_table(walk->lookup, "inputs");
        return false;
    }
    if (walk->has_begun)
        sink->end_input(sink->context);
    walk->has_begun = true;
    walk->last_sample = integer_or(input[1], INT64_MAX);
    if (walk->version == 1)
        sink->describe(sink->context, SLICE(FACT_FIRST_VERSION), SLICE(""));

    bool has_start = false;
    for (; walk->has_fact && integer_or(walk->fact[0], 0) <= integer_or(input[0], 0);
         walk->has_fact = sql_next(sql, walk->facts, walk->fact, COUNT_OF(walk->fact))) {
        has_start |= slice_is(text_or_empty(walk->fact[1]), FACT_START);
        sink->describe(sink->context, text_or_empty(walk->fact[1]), text_or_empty(walk->fact[2]));
    }
    lookup_end_table(walk->lookup, "facts");
    if (sink->wants_start && !has_start)
        describe_start(walk, before);
    return true;
}

static uint64_t deliver_rows(struct lookup *lookup, int version)
{
    struct sql *sql = lookup->sql;
    struct input_walk walk = {.lookup = lookup, .version = version};
    walk.facts = sql_prepare(sql, "SELECT input, name, value FROM facts ORDER BY input, name");
    walk.has_fact = sql_next(sql, walk.facts, walk.fact, COUNT_OF(walk.fact));
    lookup_end_table(lookup, "facts");
    walk.inputs = sql_prepare(sql, "SELECT id, last_sample FROM inputs ORDER BY id");
    begin_next_input(&walk);

    struct sample_cursor cursor;
    sample_cursor_init(&cursor, lookup, version);
    uint64_t count = 0;
    for (; sample_cursor_next(&cursor); count++) {
        while (cursor.id > walk.last_sample)
            begin_next_input(&walk);
        deliver_row(lookup, cursor.values);
    }
    sample_cursor_deinit(&cursor);
    while (begin_next_input(&walk))
        continue;
    return count;
}

static void read_problems(struct lookup *lookup)
{
    struct health *health = lookup->reading->health;
    struct sqlite3_stmt *rows = sql_prepare(lookup->sql, "SELECT kind, message FROM problems");
    for (struct sql_value values[2]; sql_next(lookup->sql, rows, values, COUNT_OF(values));)
        add_stored_problem(health, text_or_empty(values[0]), text_or_empty(values[1]));
    lookup_end_table(lookup, "problems");
}

static void read_health(struct lookup *lookup, uint64_t events_before)
{
    struct health *health = lookup->reading->health;
    read_problems(lookup);

    /*
     * The stored count has the events that the sink has just counted, and those that made no row.
     */
    uint64_t events_with_rows = health->events;
    health->events = events_before;
    bool is_finished = false;
    struct sqlite3_stmt *rows = sql_prepare(lookup->sql, "SELECT name, value FROM health");
    for (struct sql_value values[2]; sql_next(lookup->sql, rows, values, COUNT_OF(values));) {
        struct slice name = text_or_empty(values[0]);
        is_finished |= slice_is(name, HEALTH_UNFINISHED) && integer_or(values[1], 1) == 0;
        for (size_t i = 0; i < health_field_count; i++)
            if (slice_is(name, health_fields[i].name))
                add_to_health(health, &health_fields[i], integer_or(values[1], 0),
                              values[1].kind == SQL_REAL ? values[1].real
                                                         : (double)integer_or(values[1], 0));
    }
    if (health->events < events_with_rows)
        health->events = events_with_rows;

    if (!is_finished && !lookup->sql->failure)
        health_add_unreadable(health,
                              "%s: the recording is incomplete: the recorder was killed or the "
                              "disk was full, and the later calls are missing",
                              lookup->reading->name);
    lookup_end_table(lookup, "health");
}

static void report_unknown_syscalls(const struct lookup *lookup)
{
    const struct reading *reading = lookup->reading;
    for (uint32_t id = 0; id < lookup->syscalls.count; id++) {
        const struct stored_syscall *stored = table_value(&lookup->syscalls, id);
        if (!stored->known && stored->calls)
            health_add_unreadable(
                reading->health,
                "%s: syscollapse " SYSCOLLAPSE_VERSION
                " does not know '%.200s' as I/O, and leaves out its %s; use a newer syscollapse",
                reading->name, store_string(reading->store, stored->name).data,
                human_amount(stored->calls, "call").text);
    }
}

bool read_contents(struct sql *sql, int version, const struct reading *reading, struct error *error)
{
    struct lookup lookup;
    lookup_init(&lookup, sql, reading);
    uint64_t events_before = reading->health->events;
    uint64_t rows = deliver_rows(&lookup, version);
    read_health(&lookup, events_before);
    report_unknown_syscalls(&lookup);
    if (lookup.broken_references)
        health_add_unreadable(reading->health,
                              "%s: %" PRIu64
                              " names, threads or stacks that rows refer to are missing",
                              reading->name, lookup.broken_references);

    bool ok =
        rows || !lookup.first_failure.message[0] || fail(error, "%s", lookup.first_failure.message);
    lookup_deinit(&lookup);
    return ok;
}
