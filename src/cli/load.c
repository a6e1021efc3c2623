#include "cli/load.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/health_notes.h"
#include "analysis/selection_notes.h"
#include "cli/message.h"
#include "cli/progress.h"
#include "formats/any_input.h"
#include "formats/database/format.h"

bool choose_default_input(struct options *options)
{
    static const char *const recordings[] = {DEFAULT_RECORDING, "perf.data"};
    if (options->input_count)
        return true;
    if (!isatty(STDIN_FILENO)) {
        options_add_input(options, "-");
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(recordings); i++) {
        if (access(recordings[i], F_OK) != 0)
            continue;
        if (!options->quiet)
            print_message("note", "reading %s", recordings[i]);
        options_add_input(options, recordings[i]);
        return true;
    }
    return false;
}

bool read_input(struct loaded *loaded, const char *path, const struct options *options,
                struct error *error)
{
    struct progress_line line;
    const struct naming *naming = &options->layout.naming;
    bool is_stdin = strcmp(path, "-") == 0;
    struct reading reading = {
        .name = is_stdin ? "standard input" : path,
        .path = is_stdin ? NULL : path,
        .store = &loaded->store,
        .health = &loaded->health,
        .sink = collector_sink(&loaded->collector),
        .progress = progress_line_start(&line, !options->quiet && !options->has_own_progress),
        .symbols = {.symfs = options->symfs,
                    .skips_inlined = naming->hide_inlined,
                    .needs_lines = naming->show_lines || options->command != COMMAND_COLLAPSE},
        .unwinds_plainly = options->unwinds_plainly,
        .threads = options->threads,
    };
    bool ok = read_any_input(path, reading, error);
    progress_line_end(&line);
    return ok;
}

enum exit_status status_of_reading(const struct options *options, const struct summary *summary,
                                   uint64_t selected)
{
    return options->strict && (selected == 0 || summary_is_in_doubt(summary)) ? STATUS_INCOMPLETE
                                                                              : STATUS_DONE;
}

bool check_finished(const struct options *options, const struct summary *summary,
                    struct error *error)
{
    if (!options->strict || options->command != COMMAND_EXPORT)
        return true;
    struct doubts doubts;
    find_doubts(&doubts, summary);
    if (!doubts.of[CAUSE_SIGNAL].is_present)
        return true;
    struct buffer cause = {0};
    add_doubt_text(&cause, &doubts, CAUSE_SIGNAL);
    fail(error, "--strict refuses this run: %s", buffer_string(&cause));
    buffer_deinit(&cause);
    return false;
}

void loaded_init(struct loaded *loaded, struct options *options)
{
    store_init(&loaded->store);
    loaded->health = (struct health){0};
    symptoms_init(&loaded->symptoms, &loaded->store);
    timeline_init(&loaded->timeline);
    series_init(&loaded->series);
    breakdowns_init(&loaded->breakdowns);
    sizes_init(&loaded->sizes);
    sites_init(&loaded->sites, &loaded->store, options->layout.naming,
               &loaded->summary.has_first_version);
    filter_start(&options->filter, &loaded->store, options->layout.naming);

    bool has_findings = options->command & COMMANDS_WITH_FINDINGS;
    unsigned parts = has_findings ? 1U << PART_COMM | 1U << PART_FILE | 1U << PART_STACK
                                  : options->profile_parts;
    /* A page's search finds rows by these. */
    if (options->command == COMMAND_FLAME)
        parts |= 1U << PART_PEER | KEEPS_COPY_SOURCES;
    if (options->command == COMMAND_COLLAPSE)
        parts = layout_needed_parts(&options->layout);
    summary_init(&loaded->summary, &loaded->store, &loaded->health, &options->selection,
                 &options->filter, parts);
    loaded->summary.symptoms = has_findings ? &loaded->symptoms : NULL;
    loaded->summary.timeline = options->command == COMMAND_FLAME ? &loaded->timeline : NULL;
    loaded->summary.series = options->needs_series ? &loaded->series : NULL;
    loaded->summary.breakdowns = options->command == COMMAND_REPORT ? &loaded->breakdowns : NULL;
    loaded->summary.sizes =
        options->command & (COMMAND_REPORT | COMMAND_RECORD) ? &loaded->sizes : NULL;
    collector_init(&loaded->collector, &loaded->summary);
}

void loaded_deinit(struct loaded *loaded)
{
    summary_deinit(&loaded->summary);
    sites_deinit(&loaded->sites);
    breakdowns_deinit(&loaded->breakdowns);
    sizes_deinit(&loaded->sizes);
    series_deinit(&loaded->series);
    timeline_deinit(&loaded->timeline);
    symptoms_deinit(&loaded->symptoms);
    store_deinit(&loaded->store);
}

static void write_gzip(struct stash *stash, struct destination *out)
{
    if (stash->size_of_framed)
        malloc_trim(0); /* Gives back the pages of the sums. */
    struct buffer whole = stash_take(stash);
    struct compressor compressor = {0};
    if (whole.size)
        destination_write(out, compress_block(&compressor, CODEC_GZIP, buffer_slice(&whole)));
    compressor_deinit(&compressor);
    buffer_deinit(&whole);
}

static bool wants_notes(const struct result *result)
{
    return !result->options->quiet && !result->shows_notes;
}

/* Leaves the output open, unless it has failed and said so. */
static enum exit_status fill_output(struct result *result, bool (*write)(struct result *result),
                                    struct notes *on_input)
{
    const struct options *options = result->options;
    const struct summary *summary = &result->loaded->summary;
    if (!check_finished(options, summary, &result->error)) {
        print_failure(&result->error);
        return STATUS_INCOMPLETE;
    }
    if (!destination_open(&result->out, options->output, &result->error))
        return print_failure(&result->error);
    if (!write(result)) {
        destination_abandon(&result->out);
        result->out.file = NULL;
        return print_failure(&result->error);
    }
    if (wants_notes(result)) {
        add_selection_notes(on_input, summary, options->layout.naming);
        add_health_notes(on_input, summary);
    }
    return status_of_reading(options, summary, result->loaded->health.selected);
}

static bool close_output(struct result *result, const struct notes *on_input)
{
    write_gzip(&result->to_gzip, &result->out);
    if (!destination_close(&result->out, &result->error))
        return false;
    if (wants_notes(result)) {
        print_notes(on_input);
        print_notes(&result->notes);
    }
    return true;
}

enum exit_status load_and_write(struct options *options, bool (*write)(struct result *result))
{
    if (!choose_default_input(options))
        return STATUS_NEEDS_USAGE;
    struct error error;
    if (!destination_check(options->output, options->inputs, options->input_count, &error))
        return print_failure(&error);

    struct loaded *loaded = must_malloc(sizeof *loaded);
    loaded_init(loaded, options);
    bool ok = true;
    for (size_t i = 0; ok && i < options->input_count; i++)
        ok = read_input(loaded, options->inputs[i], options, &error);
    summary_close(&loaded->summary);
    /* Unless a weight was asked for, a report or a graph makes do with those that there are. */
    bool needs_weight = !options->selection.shows_all_weights || options->has_weight;
    ok = ok && check_mixture(&loaded->summary, &error) && check_times(&loaded->summary, &error) &&
         (!needs_weight || check_weights(&loaded->summary, &error));
    struct result result = {loaded, .options = options};
    struct notes on_input = {0};
    enum exit_status status = ok ? fill_output(&result, write, &on_input) : print_failure(&error);
    loaded_deinit(loaded);
    free(loaded);
    if (result.out.file && !close_output(&result, &on_input))
        status = print_failure(&result.error);
    notes_deinit(&on_input);
    notes_deinit(&result.notes);
    return status;
}

struct notes judge_loaded(const struct loaded *loaded, const struct options *options)
{
    struct notes notes = {0};
    judge_health(&notes, &loaded->summary);
    add_selection_notes(&notes, &loaded->summary, options->layout.naming);
    return notes;
}
