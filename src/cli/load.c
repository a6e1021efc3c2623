#include "cli/load.h"

#include <unistd.h>

#include "cli/message.h"
#include "cli/progress.h"
#include "source/source.h"

bool choose_default_input(struct options *options)
{
    static const char recording[] = "perf.data";
    if (options->input_count)
        return true;
    if (!isatty(STDIN_FILENO)) {
        options_add_input(options, "-");
        return true;
    }
    if (access(recording, F_OK) != 0)
        return false;
    if (!options->quiet)
        print_message("note", "reading %s", recording);
    options_add_input(options, recording);
    return true;
}

static bool load_input(struct loaded *loaded, const struct options *options, const char *path,
                       struct error *error)
{
    struct progress_line line;
    const struct naming *naming = &options->layout.naming;
    struct reading reading = {
        .name = strcmp(path, "-") == 0 ? "standard input" : path,
        .store = &loaded->store,
        .health = &loaded->health,
        .sink = collector_sink(&loaded->collector),
        .progress = progress_line_start(&line, !options->quiet),
        .symbols = {options->symfs, naming->hide_inlined, naming->show_lines},
        .unwinds_plainly = options->unwinds_plainly,
        .threads = options->threads,
    };
    bool ok = source_read(path, &reading, error);
    progress_line_end(&line);
    collector_end_input(&loaded->collector);
    return ok;
}

bool load_inputs(struct loaded *loaded, struct options *options, struct error *error)
{
    store_init(&loaded->store);
    loaded->health = (struct health){0};
    filter_start(&options->filter, &loaded->store, options->layout.naming);
    collector_init(&loaded->collector, &loaded->store, &loaded->health, &options->selection,
                   &options->filter, layout_needed_parts(&options->layout));

    for (size_t i = 0; i < options->input_count; i++)
        if (!load_input(loaded, options, options->inputs[i], error))
            return false;
    return true;
}

void loaded_deinit(struct loaded *loaded)
{
    collector_deinit(&loaded->collector);
    store_deinit(&loaded->store);
}
