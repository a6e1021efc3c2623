#include "cli/export.h"

#include "cli/health_notes.h"
#include "cli/load.h"
#include "cli/message.h"
#include "cli/saving.h"
#include "cli/selection_notes.h"

const char export_usage[] =
    "Usage: syscollapse export [SELECTOR...] [INPUT...] -o FILE [OPTION...]\n"
    "Writes the events of any input to a SQLite database, which needs no binaries afterwards.\n"
    "\n"
    "  syscollapse export perf.data -o app.db\n"
    "  syscollapse export writes --file '*.log' syscollapse.db -o logs.db\n"
    "\n"
    "Without a selector, every event is kept.\n";

static bool check_format(const struct options *options, struct error *error)
{
    static const char *const extensions[] = {".db", ".sqlite", ".sqlite3"};
    if (!options->output)
        return fail(error, "export needs a file to write, as in -o app.db");
    if (options->export_format)
        return strcmp(options->export_format, "db") == 0 ||
               fail(error, "--format: '%s' is not one of: db", options->export_format);
    for (size_t i = 0; i < COUNT_OF(extensions); i++)
        if (slice_ends(slice_of(options->output), extensions[i]))
            return true;
    return fail(error, "%s: its extension names no format; end it in .db, or give --format db",
                options->output);
}

static bool save_inputs(struct saving *saving, const struct options *options, struct error *error)
{
    struct event_sink sink = tabulator_sink(&saving->tabulator);
    for (size_t i = 0; i < options->input_count && !saving->database.sql.failure; i++) {
        const char *path = options->inputs[i];
        sink.describe(sink.context, SLICE("input"), slice_of(path));
        if (!read_input(path, options, &saving->store, &saving->health, sink, error))
            return false;
    }
    /* That is news only to those who read it later. */
    uint64_t before = saving->health.narrowed_exports;
    saving->health.narrowed_exports +=
        !options->selection.is_default || filter_is_active(&options->filter);
    bool ok = check_answerable(&saving->tabulator.totals, error) &&
              database_writer_finish(&saving->database, error);
    saving->health.narrowed_exports = before;
    return ok;
}

enum exit_status run_export(struct options *options)
{
    struct error error;
    if (!check_format(options, &error))
        return print_failure(&error);
    if (!choose_default_input(options))
        return STATUS_NEEDS_USAGE;
    if (!destination_check(options->output, options->inputs, options->input_count, &error))
        return print_failure(&error);

    struct saving saving;
    bool ok = saving_init(&saving, options, &error) && save_inputs(&saving, options, &error);
    uint64_t rows = (uint64_t)saving.database.tables.sample_count;
    if (ok && !options->quiet) {
        if (rows == 0)
            note_empty_selection(&saving.tabulator.totals);
        print_health_notes(&saving.health);
    }
    enum exit_status status =
        ok ? status_of_reading(options, &saving.health, rows) : print_failure(&error);
    saving_deinit(&saving);
    return status;
}
