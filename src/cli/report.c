/* `syscollapse report`: a one-screen summary with findings. */
#include "cli/commands.h"

#include "cli/format_choice.h"
#include "cli/load.h"
#include "cli/message.h"
#include "output/report/report_json.h"
#include "output/report/report_text.h"
#include "util/destination.h"

const char report_usage[] =
    "Usage: syscollapse report [SELECTOR...] [INPUT...] [OPTION...]\n"
    "Shows on one screen who does the I/O, to which files, and what to fix.\n"
    "\n"
    "  syscollapse report syscollapse.db\n"
    "  syscollapse report writes --focus save_index --top 20 perf.data\n"
    "  perf script | syscollapse report --format json\n"
    "\n"
    "Selectors and inputs are those of `syscollapse --help`. For CPU samples it lists functions.\n";

enum {
    FORMAT_JSON,
    FORMAT_TEXT
};

static const struct format_choice formats[] = {
    [FORMAT_JSON] = {"json", {".json"}}, [FORMAT_TEXT] = {"text", {""}}};

static enum exit_status write_result(struct loaded *loaded, const struct options *options)
{
    struct error error;
    struct destination out;
    if (!destination_open(&out, options->output, &error))
        return print_failure(&error);
    struct notes notes = judge_loaded(loaded, options);
    struct report report;
    report_init(&report, &loaded->summary, &loaded->sites,
                options->has_weight ? options->weight : NO_WEIGHT);

    if (options->format_index == FORMAT_JSON)
        write_report_json(&report, &notes, options->top ? options->top : SIZE_MAX, out.file);
    else
        write_report_text(&report, &notes, options->top, out.file);
    report_deinit(&report);
    notes_deinit(&notes);

    bool shows_notes = options->format_index == FORMAT_TEXT && out.file == stdout;
    if (!destination_close(&out, &error))
        return print_failure(&error);
    if (!options->quiet && !shows_notes)
        print_all_notes(loaded, options);
    return status_of_reading(options, &loaded->health, loaded->health.selected);
}

enum exit_status run_report(struct options *options)
{
    struct error error;
    if (!choose_format(options, formats, COUNT_OF(formats), &options->format_index, &error))
        return print_failure(&error);
    return load_and_write(options, write_result);
}
