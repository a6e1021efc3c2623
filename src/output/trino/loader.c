#include "output/trino/loader.h"

#include <inttypes.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "output/trino/insertion.h"
#include "output/trino/statement.h"
#include "util/byte_cursor.h"
#include "util/clock.h"
#include "util/units.h"

#define DEFAULT_TIMEOUT (300 * NANOSECONDS_PER_SECOND)

enum {
    MICROPERF_COLUMN_COUNT = 5 /* The first ones, which a table must have. */
};

struct loader {
    struct row_writer base;
    const struct row_job *job;
    struct trino_address address;
    struct http http;
    struct buffer table, shown_table, load_id;
    uint64_t columns; /* As for insertion_write. */
    bool has_load_id;
    string_id own_host;
    struct insertion insertion;
    struct buffer text;
    uint64_t loaded;
    struct buffer status;
    struct error failure;
};

static enum statement_outcome run_text(struct loader *loader, bool is_repeatable,
                                       struct reply *reply)
{
    uint64_t timeout = loader->job->settings.timeout;
    struct statement statement = {buffer_slice(&loader->text), is_repeatable,
                                  timeout ? timeout : DEFAULT_TIMEOUT};
    struct error cause;
    enum statement_outcome outcome = run_statement(&loader->http, statement, reply, &cause);
    if (outcome != STATEMENT_DONE)
        fail(&loader->failure, "%s: %s", loader->http.server, cause.message);
    loader->text.size = 0;
    return outcome;
}

static void update_status(struct loader *loader, uint64_t in_doubt)
{
    struct buffer *status = &loader->status;
    status->size = 0;
    buffer_printf(status, "%s went into %s", human_amount(loader->loaded, "row").text,
                  buffer_string(&loader->shown_table));
    if (loader->has_load_id)
        buffer_printf(status, " under the load id %s", buffer_string(&loader->load_id));
    if (in_doubt)
        buffer_printf(status, ", and perhaps %s more", human_count(in_doubt).text);
    const struct row_watcher *watcher = &loader->job->watcher;
    watcher->update(watcher->context, loader->loaded, buffer_string(status));
}

static void send_rows(struct loader *loader)
{
    size_t count = loader->insertion.row_count;
    insertion_write(&loader->insertion, buffer_slice(&loader->table), loader->columns,
                    buffer_slice(&loader->load_id), &loader->text);
    insertion_clear(&loader->insertion);
    update_status(loader, count);

    struct reply reply = {0};
    enum statement_outcome outcome = run_text(loader, false, &reply);
    if (outcome == STATEMENT_DONE && !(reply.has_count && reply.count == count)) {
        fail(&loader->failure, "%s: the answer to an INSERT of %zu rows does not count as many",
             loader->http.server, count);
        outcome = STATEMENT_IN_DOUBT;
    }
    reply_deinit(&reply);
    loader->loaded += outcome == STATEMENT_DONE ? count : 0;
    update_status(loader, outcome == STATEMENT_IN_DOUBT ? count : 0);
}

static void take(void *context, const struct row *row)
{
    struct loader *loader = context;
    while (!loader->failure.message[0] && !insertion_add(&loader->insertion, row))
        send_rows(loader);
}

static void describe(void *context, struct slice name, struct slice value)
{
    struct loader *loader = context;
    if (slice_is(name, "host"))
        loader->insertion.context.host = store_add_string(loader->job->store, value);
}

static void end_input(void *context)
{
    struct loader *loader = context;
    loader->insertion.context.host = loader->own_host;
}

static bool finish(struct row_writer *base, struct slice verdict, struct error *error)
{
    (void)verdict;
    struct loader *loader = (struct loader *)base;
    if (!loader->failure.message[0] && loader->insertion.row_count)
        send_rows(loader);
    if (loader->failure.message[0])
        return fail(error, "%s", loader->failure.message);
    notes_add(loader->job->notes, NOTE_REMARK, "%s", buffer_string(&loader->status));
    buffer_set(loader->job->answer, buffer_slice(&loader->shown_table));
    return true;
}

static void destroy(struct row_writer *base)
{
    struct loader *loader = (struct loader *)base;
    http_deinit(&loader->http);
    trino_address_deinit(&loader->address);
    insertion_deinit(&loader->insertion);
    buffer_deinit(&loader->table);
    buffer_deinit(&loader->shown_table);
    buffer_deinit(&loader->load_id);
    buffer_deinit(&loader->text);
    buffer_deinit(&loader->status);
    free(loader);
}

/* It sorts by time, and can be part of a table's name. */
static void add_unique_name(struct buffer *out)
{
    char date[sizeof "20000101_000000"] = "";
    struct tm parts;
    if (gmtime_r(&(time_t){time(NULL)}, &parts))
        strftime(date, sizeof date, "%Y%m%d_%H%M%S", &parts);
    uint64_t chance;
    if (getrandom(&chance, sizeof chance, 0) != sizeof chance)
        chance = monotonic_time() ^ (uint64_t)getpid() << 40;
    buffer_printf(out, "%s_%012" PRIx64, date, chance >> 16);
}

static void choose_names(struct loader *loader)
{
    struct buffer *table = &loader->address.names[NAME_TABLE];
    if (table->size == 0) {
        buffer_add(table, SLICE("syscollapse_"));
        add_unique_name(table);
    }
    add_table_name(&loader->table, &loader->address, false);
    add_table_name(&loader->shown_table, &loader->address, true);
    if (loader->job->settings.load_id)
        buffer_add(&loader->load_id, slice_of(loader->job->settings.load_id));
    else
        add_unique_name(&loader->load_id);
    struct utsname system;
    if (uname(&system) == 0)
        loader->own_host = store_add_string(loader->job->store, slice_of(system.nodename));
    loader->insertion.context.host = loader->own_host;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static struct credentials find_credentials(const struct loader *loader)
{
    const struct export_settings *settings = &loader->job->settings;
    const struct passwd *account = settings->user ? NULL : getpwuid(geteuid());
    bool is_presto = loader->address.is_presto;
    return (struct credentials){
        .user = settings->user ? settings->user
                : account      ? account->pw_name
                               : "syscollapse",
        .is_user_chosen = settings->user != NULL,
        .password = variable(is_presto ? "PRESTO_PASSWORD" : "TRINO_PASSWORD"),
        .token = variable(is_presto ? "PRESTO_TOKEN" : "TRINO_TOKEN"),
        .ca_file = settings->ca_file,
    };
}

static bool create_table(struct loader *loader)
{
    const struct table_layout *layout = &loader->insertion.layout;
    buffer_printf(&loader->text, "CREATE TABLE IF NOT EXISTS %s", buffer_string(&loader->table));
    for (size_t i = 0; i < layout->column_count; i++)
        buffer_printf(&loader->text, "%s\"%s\" %s", i ? ", " : " (", layout->columns[i].name,
                      trino_type(layout->columns[i].type));
    buffer_add_char(&loader->text, ')');
    struct reply reply = {0};
    bool ok = run_text(loader, true, &reply) == STATEMENT_DONE;
    /* Another host may have made it at the same moment. */
    if (slice_ends(buffer_slice(&reply.error_name), "ALREADY_EXISTS")) {
        loader->failure.message[0] = '\0';
        ok = true;
    }
    reply_deinit(&reply);
    return ok;
}

static bool find_columns(struct loader *loader)
{
    const struct table_layout *layout = &loader->insertion.layout;
    buffer_printf(&loader->text, "SHOW COLUMNS FROM %s", buffer_string(&loader->table));
    struct reply reply = {0};
    bool ok = run_text(loader, true, &reply) == STATEMENT_DONE;
    for (struct byte_cursor in = bytes_of(buffer_slice(&reply.first_values)); in.rest.size;) {
        struct slice name = bytes_string(&in);
        loader->has_load_id |= slice_is(name, "load_id");
        for (size_t i = 0; i < layout->column_count; i++)
            loader->columns |= (uint64_t)slice_is(name, layout->columns[i].name) << i;
    }
    reply_deinit(&reply);
    return ok;
}

static bool check_columns(struct loader *loader)
{
    const struct table_layout *layout = &loader->insertion.layout;
    const unsigned needed = (1U << MICROPERF_COLUMN_COUNT) - 1;
    bool ok = (loader->columns & needed) == needed;
    struct buffer missing = {0};
    for (size_t i = 0; i < (ok ? layout->column_count : MICROPERF_COLUMN_COUNT); i++)
        if (!(loader->columns >> i & 1))
            buffer_printf(&missing, "%s%s", missing.size ? ", " : "", layout->columns[i].name);
    if (!ok)
        fail(&loader->failure, "%s: %s is some other table: it lacks %s", loader->http.server,
             buffer_string(&loader->shown_table), buffer_string(&missing));
    else if (missing.size)
        notes_add(loader->job->notes, NOTE_REMARK,
                  "left out, since the table has no such columns: %s", buffer_string(&missing));
    buffer_deinit(&missing);
    return ok;
}

struct row_writer *create_trino_writer(const struct row_job *job, struct error *error)
{
    struct loader *loader = must_malloc(sizeof *loader);
    *loader = (struct loader){
        .base = {{take, loader, .describe = describe, .end_input = end_input}, finish, destroy},
        .job = job};
    insertion_init(&loader->insertion, job->store, job->naming);
    bool ok =
        trino_address_parse(&loader->address, job->target, &loader->failure) &&
        http_init(&loader->http, &loader->address, find_credentials(loader), &loader->failure);
    if (ok)
        choose_names(loader);
    ok = ok && create_table(loader) && find_columns(loader) && check_columns(loader);
    if (ok)
        update_status(loader, 0);
    *error = loader->failure;
    return row_writer_if(ok, &loader->base);
}
