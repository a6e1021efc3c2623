/* `syscollapse export`: writes the events of inputs in another format. */
#include "cli/commands.h"

#include "cli/export/helper.h"
#include "cli/export/targets.h"
#include "cli/format_choice.h"
#include "cli/message.h"
#include "formats/database/writer.h"
#include "output/table/table_files.h"

const char export_usage[] =
    "Usage: syscollapse export [SELECTOR...] [INPUT...] -o FILE|URL [OPTION...]\n"
    "Writes any input for another tool: its events as tables, or its sums as a profile.\n"
    "\n"
    "  syscollapse export perf.data -o app.db              SQLite\n"
    "  syscollapse export perf.data -o app.parquet         or app.csv, or app.h5 for pandas\n"
    "  syscollapse export writes -o app.pb.gz              pprof\n"
    "  syscollapse export reads -o app.nflxprofile         FlameScope\n"
    "  syscollapse export -o baseline.json                 for syscollapse diff\n"
    "  syscollapse export -o trino://HOST:8080/CATALOG/SCHEMA/TABLE\n"
    "\n"
    "Without a selector, tables keep every event, and profiles the I/O or else the first event.\n";

enum format {
    FORMAT_DATABASE,
    FORMAT_BASELINE,
    FORMAT_PARQUET,
    FORMAT_CSV,
    FORMAT_HDF5,
    FORMAT_NFLXPROFILE,
    FORMAT_PPROF,
    FORMAT_TRINO, /* Last, since a URL chooses it, and no name or extension does. */
};

static const struct format_choice choices[FORMAT_TRINO] = {
    [FORMAT_DATABASE] = {"db", {".db", ".sqlite", ".sqlite3"}},
    [FORMAT_BASELINE] = {"baseline", {".json"}},
    [FORMAT_PARQUET] = {"parquet", {".parquet"}},
    [FORMAT_CSV] = {"csv", {".csv"}},
    [FORMAT_HDF5] = {"hdf5", {".h5", ".hdf5", ".hdf"}},
    [FORMAT_NFLXPROFILE] = {"nflxprofile", {".nflxprofile"}},
    [FORMAT_PPROF] = {"pprof", {".pb.gz", ".pprof"}},
};

/* Each has one of these. */
static const struct {
    row_writer_maker *create_writer;
    enum exit_status (*export_sums)(struct options *options);
    const struct helper *helper;
} formats[] = {
    [FORMAT_DATABASE] = {.create_writer = create_database_writer},
    [FORMAT_BASELINE] = {.export_sums = export_baseline},
    [FORMAT_PARQUET] = {.create_writer = create_parquet_writer},
    [FORMAT_CSV] = {.create_writer = create_csv_writer},
    [FORMAT_HDF5] = {.helper = &hdf5_helper},
    [FORMAT_NFLXPROFILE] = {.export_sums = export_nflxprofile},
    [FORMAT_PPROF] = {.export_sums = export_pprof},
    [FORMAT_TRINO] = {.helper = &trino_helper},
};

static bool check_options(const struct options *options, struct error *error)
{
    const struct export_settings *settings = &options->export;
    const unsigned flat = 1U << FORMAT_PARQUET | 1U << FORMAT_CSV;
    const unsigned trino = 1U << FORMAT_TRINO;
    const struct {
        bool is_given;
        unsigned formats;
        const char *rule;
    } rules[] = {
        {options->kept, 1U << FORMAT_BASELINE, "--keep is for baselines"},
        {settings->stacks, flat, "--stacks is for Parquet and CSV"},
        {settings->sample_every, 1U << FORMAT_NFLXPROFILE, "--sample-every is for nflxprofile"},
        {options->has_weight, 1U << FORMAT_NFLXPROFILE,
         "--weight is for nflxprofile, since the others keep all weights"},
        {settings->host, flat | trino | 1U << FORMAT_DATABASE,
         "--host is for SQLite, Parquet, CSV, Trino and Presto"},
        {settings->user || settings->load_id || settings->ca_file || settings->timeout, trino,
         "--user, --load-id, --cacert and --timeout are for Trino and Presto"},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (rules[i].is_given && !(rules[i].formats & 1U << options->format_index))
            return fail(error, "%s; see syscollapse export --help", rules[i].rule);
    return true;
}

static bool choose_export_format(struct options *options, struct error *error)
{
    if (!options->output)
        return fail(error, "export needs a file to write, as in -o app.db or -o baseline.json");
    struct slice output = slice_of(options->output);
    const char *mark = slice_find(output, "://");
    if (!mark || slice_find_char(output, '/') < mark)
        return choose_format(options, choices, COUNT_OF(choices), &options->format_index, error);
    options->format_index = FORMAT_TRINO;
    return !options->format_name || fail(error, "--format does not apply to a URL");
}

enum exit_status run_export(struct options *options)
{
    struct error error;
    if (!choose_export_format(options, &error) || !check_options(options, &error) ||
        !options_finish_selection(options, options->format_index != FORMAT_NFLXPROFILE, &error))
        return print_failure(&error);

    if (formats[options->format_index].export_sums)
        return formats[options->format_index].export_sums(options);
    const struct helper *helper = formats[options->format_index].helper;
    row_writer_maker *create = helper ? writer_of_helper(helper, options->arguments, &error)
                                      : formats[options->format_index].create_writer;
    if (!create)
        return print_failure(&error);
    return export_rows(options, create, options->format_index == FORMAT_TRINO);
}
