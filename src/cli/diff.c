/* `syscollapse diff`: the regression gate. */
#include "cli/commands.h"

#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/digest.h"
#include "analysis/health_notes.h"
#include "analysis/selection_notes.h"
#include "cli/format_choice.h"
#include "cli/load.h"
#include "cli/message.h"
#include "output/diff/diff.h"
#include "output/diff/wording.h"
#include "util/destination.h"

const char diff_usage[] =
    "Usage: syscollapse diff [SELECTOR...] BASE NEW [OPTION...]\n"
    "Fails if NEW does more I/O than BASE, and names the call sites that account for it.\n"
    "\n"
    "  syscollapse export syscollapse.db -o baseline.json\n"
    "  syscollapse diff baseline.json syscollapse.db\n"
    "  syscollapse diff writes --per-site --format markdown old.db new.db\n"
    "  syscollapse diff old.db new.db -o diff.html\n"
    "\n"
    "It gates on the bytes and calls of reads and of writes, and on the calls of syncs, opens and\n"
    "metadata; --weight, which may be repeated, picks others. It exits with 0 for a pass, 1 for a\n"
    "regression, 3 if what was not seen leaves it open, and 2 if the inputs cannot be compared.\n";

enum {
    DEFAULT_TOP = 5
};

/* In the order of `writers`. */
static const struct format_choice formats[] = {
    {"markdown", {".md"}},       {"json", {".json"}}, {"folded", {".folded"}},
    {"html", {".html", ".htm"}}, {"svg", {".svg"}},   {"text", {""}},
};

static void (*const writers[])(const struct diff_output *output) = {
    write_diff_markdown, write_diff_json, write_diff_folded,
    write_diff_html,     write_diff_svg,  write_diff_text,
};

/* One input, with options of its own: names are selected and filtered only when both are read. */
struct input {
    const char *path;
    struct options options;
    struct loaded loaded;
    struct error error;
    bool is_read;
};

static void input_init(struct input *input, const struct options *options, enum side_name side)
{
    input->path = options->inputs[side];
    struct options *own = &input->options;
    *own = *options;
    own->profile_parts = DIGEST_PARTS;
    own->quiet |= side == BASE; /* Two lines of progress would overwrite each other. */
    own->filter = (struct filter){.interval = options->filter.interval};
    for (size_t i = 0; i < options->filter.fd_count; i++)
        filter_add_fd(&own->filter, options->filter.fds[i]);
    own->selection = (struct selection){.shows_all_weights = true};
    for (size_t i = 0; i < options->selection.event_count; i++)
        selection_add_event(&own->selection, options->selection.events[i]);
    own->selection.is_narrowed_later = !options->selection.is_default;
    selection_finish(&own->selection, NULL, &input->error);
    loaded_init(&input->loaded, own);
}

static void input_deinit(struct input *input)
{
    loaded_deinit(&input->loaded);
    selection_deinit(&input->options.selection);
    filter_deinit(&input->options.filter);
}

static void *read_side(void *context)
{
    struct input *input = context;
    struct loaded *loaded = &input->loaded;
    input->is_read = read_input(loaded, input->path, &input->options, &input->error) &&
                     check_times(&loaded->summary, &input->error);
    summary_close(&loaded->summary);
    if (input->is_read && input->options.filter.fd_count &&
        (loaded->health.baseline_inputs || loaded->health.folded_inputs))
        input->is_read = fail(&input->error, "--fd: %s has no descriptors", input->path);
    return NULL;
}

static void add_notes_of(struct notes *notes, const struct input *input,
                         const struct doubts *doubts)
{
    struct notes own = {0};
    add_notes_on_input(&own, doubts, &input->loaded.summary);
    if (input->options.limits.weights & 1U << WEIGHT_TIME)
        note_inflated_times(&own, &input->loaded.health);
    for (size_t i = 0; i < own.count; i++)
        notes_add(notes, own.all[i].kind, "%s%s%s",
                  slice_starts(slice_of(own.all[i].text), input->path) ? "" : input->path,
                  slice_starts(slice_of(own.all[i].text), input->path) ? "" : ": ",
                  own.all[i].text);
    notes_deinit(&own);
}

static bool write_result(struct comparison *comparison, const struct notes *notes,
                         const struct options *options, struct error *error)
{
    struct destination out;
    if (!destination_open(&out, options->output, error))
        return false;
    struct buffer title = {0};
    buffer_printf(&title, "%s to %s", options->inputs[BASE], options->inputs[NEW]);
    writers[options->format_index](&(struct diff_output){
        comparison, notes, options->title ? slice_of(options->title) : buffer_slice(&title), &out});
    buffer_deinit(&title);

    bool shows_verdict =
        out.file == stdout && (writers[options->format_index] == write_diff_text ||
                               writers[options->format_index] == write_diff_markdown);
    if (!destination_close(&out, error))
        return false;
    if (!options->quiet && !shows_verdict) {
        print_notes(notes);
        if (notes->selection.size)
            print_message("diff", "%.*s", (int)notes->selection.size, notes->selection.data);
        print_message("diff", "%.*s", (int)notes->headline.size, notes->headline.data);
    }
    return true;
}

static enum exit_status status_of(const struct comparison *comparison,
                                  const struct options *options)
{
    if (comparison->verdict != OUTCOME_PASS)
        return comparison->verdict == OUTCOME_REGRESSION ? STATUS_REGRESSION : STATUS_INCOMPLETE;
    for (size_t side = 0; side < SIDE_COUNT; side++)
        if (options->strict &&
            (has_doubts(&comparison->gates.doubts[side]) || !comparison->pairs.has_any[side]))
            return STATUS_INCOMPLETE;
    return STATUS_DONE;
}

static enum exit_status compare(struct input inputs[SIDE_COUNT], struct options *options)
{
    /* Each input has seen to these two. */
    options->filter.fd_count = 0;
    options->filter.interval.is_set = false;
    scope_add_selection(&options->filter.scope, &options->selection);
    char folder[PATH_MAX];
    struct diff_job job = {.folder = getcwd(folder, sizeof folder) ? folder : "",
                           .selection = &options->selection,
                           .filter = &options->filter,
                           .naming = options->layout.naming,
                           .limits = options->limits};
    for (size_t side = 0; side < SIDE_COUNT; side++)
        job.sides[side] = (struct side){inputs[side].path, &inputs[side].loaded.summary,
                                        &inputs[side].loaded.sites};

    struct error error;
    struct comparison comparison;
    struct notes on_both = {0};
    struct notes notes = {0};
    bool ok = comparison_init(&comparison, &job, options->top ? options->top : DEFAULT_TOP,
                              &on_both, &error);
    if (ok) {
        for (size_t side = 0; side < SIDE_COUNT; side++)
            add_notes_of(&notes, &inputs[side], &comparison.gates.doubts[side]);
        for (size_t i = 0; i < on_both.count; i++)
            notes_add(&notes, on_both.all[i].kind, "%s", on_both.all[i].text);
        add_verdict(&notes, &comparison);
        add_selection_line(&notes.selection, buffer_slice(&options->selector_words),
                           buffer_slice(&comparison.filters), comparison.pairs.shares, SIDE_COUNT);
    } else {
        /* It can be why the inputs have nothing in common. */
        note_missed_interval(&notes, &inputs[NEW].loaded.summary);
        print_notes(&notes);
    }
    notes_deinit(&on_both);
    enum exit_status status = ok && write_result(&comparison, &notes, options, &error)
                                  ? status_of(&comparison, options)
                                  : print_failure(&error);
    comparison_deinit(&comparison);
    notes_deinit(&notes);
    return status;
}

static bool check_usage(struct options *options, struct error *error)
{
    if (options->input_count != SIDE_COUNT)
        return fail(error, "diff takes two inputs, BASE and NEW, and was given %zu",
                    options->input_count);
    if (strcmp(options->inputs[BASE], "-") == 0 && strcmp(options->inputs[NEW], "-") == 0)
        return fail(error, "only one input can be standard input");
    for (size_t i = 0; i < syscall_count && options->selection.event_count; i++)
        if (options->selection.syscalls[i].is_chosen)
            return fail(error, "diff takes selectors or -e, not both");
    return choose_format(options, formats, COUNT_OF(formats), &options->format_index, error) &&
           destination_check(options->output, options->inputs, options->input_count, error);
}

enum exit_status run_diff(struct options *options)
{
    struct error error;
    if (options->input_count == 0)
        return STATUS_NEEDS_USAGE;
    if (!check_usage(options, &error))
        return print_failure(&error);

    struct input *inputs = must_calloc(SIDE_COUNT, sizeof *inputs);
    for (enum side_name side = BASE; side < SIDE_COUNT; side++)
        input_init(&inputs[side], options, side);
    pthread_t beside;
    bool is_beside =
        options->threads > 1 && pthread_create(&beside, NULL, read_side, &inputs[BASE]) == 0;
    if (!is_beside)
        read_side(&inputs[BASE]);
    read_side(&inputs[NEW]);
    if (is_beside)
        pthread_join(beside, NULL);

    enum exit_status status = inputs[BASE].is_read && inputs[NEW].is_read
                                  ? compare(inputs, options)
                                  : print_failure(&inputs[inputs[BASE].is_read ? NEW : BASE].error);
    for (size_t side = 0; side < SIDE_COUNT; side++)
        input_deinit(&inputs[side]);
    free(inputs);
    return status;
}
