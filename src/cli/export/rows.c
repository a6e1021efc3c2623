#include "cli/export/targets.h"

#include <errno.h>
#include <unistd.h>

#include "analysis/health_notes.h"
#include "analysis/selection_notes.h"
#include "cli/export/load_status.h"
#include "cli/load.h"
#include "cli/message.h"
#include "util/destination.h"

struct row_export {
    const struct options *options;
    struct loaded loaded;
    struct row_writer *writer;
    struct notes notes;
    struct buffer answer;
};

static bool read_inputs(struct row_export *export, struct error *error)
{
    const struct options *options = export->options;
    struct loaded *loaded = &export->loaded;
    loaded->collector.table = export->writer->sink;
    loaded->collector.host = options->export.host;
    loaded->collector.scope = &options->filter.scope;
    struct sink sink = collector_sink(&loaded->collector);
    for (size_t i = 0; i < options->input_count; i++) {
        const char *path = options->inputs[i];
        sink.describe(sink.context, SLICE("input"), slice_of(path));
        if (!read_input(loaded, path, options, error))
            return false;
        if (loaded->health.baseline_inputs)
            return fail(error, "%s: a baseline has sums, and no events to put in a table", path);
    }
    return check_times(&loaded->summary, error);
}

static bool finish(struct row_export *export, struct error *error)
{
    const struct summary *summary = &export->loaded.summary;
    struct buffer verdict = {0};
    add_health_line(&verdict, summary);
    /* What the export left out is news only to those who read it later. */
    struct health before = *summary->health;
    *summary->health = health_for_export(summary, !scope_is_whole(&export->options->filter.scope));
    bool ok = export->writer->finish(export->writer, buffer_slice(&verdict), error);
    *summary->health = before;
    buffer_deinit(&verdict);
    return ok;
}

static bool print_result(struct row_export *export, struct error *error)
{
    struct notes notes = {0};
    if (export->loaded.collector.row_count == 0)
        note_empty_selection(&notes, &export->loaded.summary);
    add_health_notes(&notes, &export->loaded.summary);
    note_inflated_times(&notes, &export->loaded.health);
    if (!export->options->quiet) {
        print_notes(&notes);
        print_notes(&export->notes);
    }
    notes_deinit(&notes);
    if (export->answer.size == 0)
        return true;
    struct destination out;
    destination_open(&out, "-", error);
    fprintf(out.file, "%s\n", buffer_string(&export->answer));
    return destination_close(&out, error);
}

/* What has gone into a server's table cannot be taken back, so a typing error must show first. */
static bool check_inputs(const struct options *options, struct error *error)
{
    for (size_t i = 0; i < options->input_count; i++)
        if (strcmp(options->inputs[i], "-") != 0 && access(options->inputs[i], R_OK) != 0)
            return fail(error, "%s: %s", options->inputs[i], strerror(errno));
    return true;
}

enum exit_status export_rows(struct options *options, row_writer_maker *create, bool is_remote)
{
    struct error error;
    if (!choose_default_input(options))
        return STATUS_NEEDS_USAGE;
    if (is_remote
            ? !check_inputs(options, &error)
            : !destination_check(options->output, options->inputs, options->input_count, &error))
        return print_failure(&error);

    struct row_export export = {.options = options};
    struct load_status load_status;
    if (!options->selection.is_default)
        scope_add_selection(&options->filter.scope, &options->selection);
    loaded_init(&export.loaded, options);
    options->has_own_progress = is_remote;
    struct row_job job = {
        .target = options->output,
        .inputs = options->inputs,
        .input_count = options->input_count,
        .store = &export.loaded.store,
        .health = &export.loaded.health,
        .naming = options->layout.naming,
        .settings = options->export,
        .may_use_threads = options->threads > 1,
        .watcher = load_status_start(&load_status, !options->quiet),
        .notes = &export.notes,
        .answer = &export.answer,
    };
    export.writer = create(&job, &error);
    bool ok = export.writer && read_inputs(&export, &error);
    bool is_refused = ok && !check_finished(options, &export.loaded.summary, &error);
    ok = ok && !is_refused && finish(&export, &error);
    load_status_end(&load_status, ok ? NULL : &error);
    ok = ok && print_result(&export, &error);
    enum exit_status status =
        ok ? status_of_reading(options, &export.loaded.summary, export.loaded.collector.row_count)
           : print_failure(&error);

    if (export.writer)
        export.writer->destroy(export.writer);
    notes_deinit(&export.notes);
    buffer_deinit(&export.answer);
    loaded_deinit(&export.loaded);
    return is_refused ? STATUS_INCOMPLETE : status;
}
