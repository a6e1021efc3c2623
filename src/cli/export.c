#include "cli/export.h"

#include "cli/format_choice.h"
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
    static const struct format_choice formats[] = {{"db", {".db", ".sqlite", ".sqlite3"}}};
    size_t index;
    if (!options->output)
        return fail(error, "export needs a file to write, as in -o app.db");
    return choose_format(options, formats, COUNT_OF(formats), &index, error);
}

static bool save_inputs(struct saving *saving, const struct options *options, struct error *error)
{
    struct event_sink sink = tabulator_sink(&saving->tabulator);
    for (size_t i = 0; i < options->input_count && !saving->database.sql.failure; i++) {
        const char *path = options->inputs[i];
        sink.describe(sink.context, SLICE("input"), slice_of(path));
        if (!read_input(path, options, &saving->loaded.store, &saving->loaded.health, sink, error))
            return false;
    }
    /* That is news only to those who read it later. */
    uint64_t before = saving->loaded.health.narrowed_exports;
    saving->loaded.health.narrowed_exports +=
        !options->selection.is_default || filter_is_active(&options->filter);
    bool ok = check_times(&saving->loaded.collector, error) &&
              database_writer_finish(&saving->database, error);
    saving->loaded.health.narrowed_exports = before;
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
        struct notes notes = {0};
        if (rows == 0)
            note_empty_selection(&notes, &saving.loaded.collector);
        add_health_notes(&notes, &saving.loaded.health);
        print_notes(&notes);
        notes_deinit(&notes);
    }
    enum exit_status status =
        ok ? status_of_reading(options, &saving.loaded.health, rows) : print_failure(&error);
    saving_deinit(&saving);
    return status;
}
