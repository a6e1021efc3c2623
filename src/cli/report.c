/* `syscollapse report`: a one-screen summary with findings. */
#include "cli/commands.h"

#include "cli/format_choice.h"
#include "cli/load.h"
#include "cli/message.h"
#include "output/report/report_json.h"
#include "output/report/report_text.h"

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

static bool write_result(struct result *result)
{
    struct loaded *loaded = result->loaded;
    const struct options *options = result->options;
    struct notes notes = judge_loaded(loaded, options);
    struct report report;
    bool is_json = options->format_index == FORMAT_JSON;
    size_t top = options->top ? options->top : is_json ? SIZE_MAX : LONGEST_LIST;
    report_init(&report, &loaded->summary, &loaded->sites,
                options->has_weight ? options->weight : NO_WEIGHT, true, top);

    if (is_json)
        write_report_json(&report, &notes, top, result->out.file);
    else
        write_report_text(&report, &notes, options->top, result->out.file);
    report_deinit(&report);
    notes_deinit(&notes);
    result->shows_notes = options->format_index == FORMAT_TEXT && result->out.file == stdout;
    return true;
}

enum exit_status run_report(struct options *options)
{
    struct error error;
    if (!choose_format(options, formats, COUNT_OF(formats), &options->format_index, &error))
        return print_failure(&error);
    return load_and_write(options, write_result);
}
