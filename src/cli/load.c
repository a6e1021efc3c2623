#include "cli/load.h"

#include <unistd.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "model/recording_format.h"
#include "source/source.h"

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

bool read_input(const char *path, const struct options *options, struct store *store,
                struct health *health, struct event_sink sink, struct error *error)
{
    struct progress_line line;
    const struct naming *naming = &options->layout.naming;
    bool is_stdin = strcmp(path, "-") == 0;
    struct reading reading = {
        .name = is_stdin ? "standard input" : path,
        .path = is_stdin ? NULL : path,
        .store = store,
        .health = health,
        .sink = sink,
        .progress = progress_line_start(&line, !options->quiet),
        .symbols = {.symfs = options->symfs,
                    .skips_inlined = naming->hide_inlined,
                    .needs_lines = naming->show_lines || options->command == COMMAND_EXPORT},
        .unwinds_plainly = options->unwinds_plainly,
        .threads = options->threads,
    };
    bool ok = source_read(path, &reading, error);
    progress_line_end(&line);
    sink.end_input(sink.context);
    return ok;
}

enum exit_status status_of_reading(const struct options *options, const struct health *health,
                                   uint64_t selected)
{
    bool is_incomplete =
        health_has_loss(health) || health->unreadable || health->open_ends || selected == 0;
    return options->strict && is_incomplete ? STATUS_INCOMPLETE : STATUS_DONE;
}

bool load_inputs(struct loaded *loaded, struct options *options, struct error *error)
{
    store_init(&loaded->store);
    loaded->health = (struct health){0};
    filter_start(&options->filter, &loaded->store, options->layout.naming);
    collector_init(&loaded->collector, &loaded->store, &loaded->health, &options->selection,
                   &options->filter, layout_needed_parts(&options->layout));

    for (size_t i = 0; i < options->input_count; i++)
        if (!read_input(options->inputs[i], options, &loaded->store, &loaded->health,
                        collector_sink(&loaded->collector), error))
            return false;
    return true;
}

void loaded_deinit(struct loaded *loaded)
{
    collector_deinit(&loaded->collector);
    store_deinit(&loaded->store);
}
