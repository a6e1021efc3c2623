#include "cli/export.h"

#include "cli/format_choice.h"
#include "cli/health_notes.h"
#include "cli/load.h"
#include "cli/message.h"
#include "cli/saving.h"
#include "cli/selection_notes.h"
#include "output/baseline.h"

const char export_usage[] =
    "Usage: syscollapse export [SELECTOR...] [INPUT...] -o FILE [OPTION...]\n"
    "Writes any input as a SQLite database of its events, or as a baseline of its sums for diff.\n"
    "Neither needs binaries afterwards.\n"
    "\n"
    "  syscollapse export perf.data -o app.db\n"
    "  syscollapse export writes --file '*.log' syscollapse.db -o logs.db\n"
    "  syscollapse export syscollapse.db -o baseline.json\n"
    "\n"
    "Without a selector, a database keeps every event, and a baseline all I/O and syncs.\n";

enum {
    FORMAT_DATABASE,
    FORMAT_BASELINE
};

static const struct format_choice formats[] = {
    [FORMAT_DATABASE] = {"db", {".db", ".sqlite", ".sqlite3"}},
    [FORMAT_BASELINE] = {"baseline", {".json"}}};

static bool save_inputs(struct saving *saving, const struct options *options, struct error *error)
{
    struct event_sink sink = tabulator_sink(&saving->tabulator);
    for (size_t i = 0; i < options->input_count && !saving->database.sql.failure; i++) {
        const char *path = options->inputs[i];
        sink.describe(sink.context, SLICE("input"), slice_of(path));
        if (!read_input(path, options, &saving->loaded.store, &saving->loaded.health, sink, error))
            return false;
        if (saving->loaded.health.baseline_inputs)
            return fail(error, "%s: a baseline has sums, and no events to put in a database", path);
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

static enum exit_status export_database(struct options *options)
{
    struct error error;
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

static enum exit_status write_result(struct loaded *loaded, const struct options *options)
{
    struct error error;
    struct destination out;
    if (!destination_open(&out, options->output, &error))
        return print_failure(&error);
    write_baseline(&loaded->collector, options->layout.naming, options->kept, out.file);
    if (!destination_close(&out, &error))
        return print_failure(&error);
    if (!options->quiet)
        print_all_notes(loaded, options);
    return status_of_reading(options, &loaded->health, loaded->health.selected);
}

enum exit_status run_export(struct options *options)
{
    struct error error;
    bool ok = (options->output ||
               fail(&error, "export needs a file to write, as in -o app.db or -o baseline.json")) &&
              choose_format(options, formats, COUNT_OF(formats), &options->format_index, &error) &&
              (options->format_index == FORMAT_BASELINE || !options->kept ||
               fail(&error, "--keep is for baselines; a database keeps all"));
    if (!ok)
        return print_failure(&error);
    if (options->format_index == FORMAT_DATABASE)
        return export_database(options);
    options->profile_parts = DIGEST_PARTS | (options->kept & BASELINE_PIDS ? 1U << PART_PID : 0);
    return load_and_write(options, write_result);
}
