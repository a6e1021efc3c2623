/* `syscollapse flame`: a flame graph, as a page or a picture. */
#include "cli/commands.h"

#include "analysis/share.h"
#include "cli/format_choice.h"
#include "cli/load.h"
#include "cli/message.h"
#include "output/flame/drawing.h"

const char flame_usage[] =
    "Usage: syscollapse flame [SELECTOR...] [INPUT...] -o FILE [OPTION...]\n"
    "Draws a flame graph: a page to explore, which needs no network, or a picture.\n"
    "\n"
    "  syscollapse flame syscollapse.db -o io.html\n"
    "  syscollapse flame writes --by file,stack perf.data -o writes.svg\n"
    "  syscollapse flame --weight bytes reads.folded -o reads.html\n"
    "\n"
    "Selectors and inputs are those of `syscollapse --help`. On a page, --weight, --by and\n"
    "--reverse only choose the first view.\n";

enum {
    FORMAT_HTML,
    FORMAT_SVG
};

static const struct format_choice formats[] = {
    [FORMAT_HTML] = {"html", {".html", ".htm"}}, [FORMAT_SVG] = {"svg", {".svg"}}};

static bool check_parts(const struct layout *layout, struct error *error)
{
    enum part first = layout->parts[0];
    bool ok = layout->part_count == 1
                  ? first == PART_STACK || first == PART_FILE
                  : layout->part_count == 2 && (first == PART_COMM || first == PART_FILE) &&
                        layout->parts[1] == PART_STACK;
    return ok ||
           fail(error,
                "--by: a flame graph takes comm,stack or file,stack or stack; for other parts, "
                "pipe folded output into it");
}

static struct slice title_of(const struct loaded *loaded, const struct options *options)
{
    if (options->title)
        return slice_of(options->title);
    if (loaded->summary.command != EMPTY_STRING && options->input_count == 1)
        return store_string(&loaded->store, loaded->summary.command);
    bool is_one_file = options->input_count == 1 && strcmp(options->inputs[0], "-") != 0;
    return is_one_file ? slice_basename(slice_of(options->inputs[0])) : SLICE("Flame graph");
}

static void name_selection(struct notes *notes, const struct summary *summary,
                           const struct options *options)
{
    struct buffer filters = {0};
    list_filters(&filters, (const struct scope *[]){&options->filter.scope, &summary->scope}, 2);
    struct share share = share_of_summary(summary);
    share.is_unknown = scope_has_filter(&summary->scope);
    add_selection_line(&notes->selection, buffer_slice(&options->selector_words),
                       buffer_slice(&filters), &share, 1);
    buffer_deinit(&filters);
}

static bool write_result(struct result *result)
{
    struct loaded *loaded = result->loaded;
    const struct options *options = result->options;
    struct notes notes = judge_loaded(loaded, options);
    name_selection(&notes, &loaded->summary, options);
    struct flame flame;
    flame_init(&flame, &loaded->summary, &options->layout,
               options->has_weight ? options->weight : NO_WEIGHT);
    flame.title = title_of(loaded, options);
    flame.notes = &notes;

    if (options->format_index == FORMAT_SVG)
        write_flame_svg(&flame, result->out.file);
    else
        write_flame_html(&flame, &loaded->sites, result->out.file);
    flame_deinit(&flame);
    notes_deinit(&notes);
    return true;
}

enum exit_status run_flame(struct options *options)
{
    struct error error;
    bool ok = (options->output ||
               fail(&error, "flame needs a file to write, as in -o io.html or -o io.svg")) &&
              choose_format(options, formats, COUNT_OF(formats), &options->format_index, &error) &&
              check_parts(&options->layout, &error);
    return ok ? load_and_write(options, write_result) : print_failure(&error);
}
