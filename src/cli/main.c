#include <jansson.h>
#include <signal.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/message.h"
#include "util/destination.h"

struct command_row {
    enum command command;
    const char *usage;
    command_runner *run;
};

/* The first is the default. */
static const struct command_row commands[] = {
    {COMMAND_COLLAPSE, collapse_usage, run_collapse}, {COMMAND_RECORD, record_usage, run_record},
    {COMMAND_EXPORT, export_usage, run_export},       {COMMAND_REPORT, report_usage, run_report},
    {COMMAND_FLAME, flame_usage, run_flame},          {COMMAND_DIFF, diff_usage, run_diff},
};

static void print_help(const struct command_row *row, FILE *file)
{
    fprintf(file, "%s\nOptions:\n", row->usage);
    options_print_help(row->command, file);
}

static bool print_information(const struct command_row *row, const struct options *options,
                              struct error *error)
{
    struct destination out;
    destination_open(&out, "-", error);
    if (options->wants_help)
        print_help(row, out.file);
    else
        fputs("syscollapse " SYSCOLLAPSE_VERSION "\n", out.file);
    return destination_close(&out, error);
}

/* `skipped` is 1 if the command was named. */
static enum exit_status run(const struct command_row *row, int argc, char **argv, int skipped)
{
    /*
     * A closed pipe and a file size limit then show as write errors, after which we can tidy up.
     * `record` sees to that itself, since its command must not inherit this.
     */
    if (row->command != COMMAND_RECORD) {
        signal(SIGPIPE, SIG_IGN);
        signal(SIGXFSZ, SIG_IGN);
    }

    struct options options;
    struct error error;
    enum exit_status status = STATUS_DONE;
    bool ok = options_parse(&options, row->command, argc - skipped, argv + skipped, &error);
    options.arguments = argv;
    if (ok && (options.wants_help || options.wants_version))
        ok = print_information(row, &options, &error);
    else if (ok)
        status = row->run(&options);
    options_deinit(&options);

    if (ok && status != STATUS_NEEDS_USAGE)
        return status;
    if (ok)
        print_help(row, stderr);
    else
        print_failure(&error);
    return row->command == COMMAND_RECORD ? STATUS_RECORDER_FAILED : STATUS_FAILED;
}

int main(int argc, char **argv)
{
    static char output_buffer[64 << 10];
    setvbuf(stdout, output_buffer, _IOFBF, sizeof output_buffer);
    fit_memory_limit();
    /* Jansson would else leave out what it has no room for, and the document would look whole. */
    json_set_alloc_funcs(must_malloc, free);

    for (const struct command_row *row = commands; argc > 1 && row < commands + COUNT_OF(commands);
         row++)
        if (strcmp(argv[1], command_names[__builtin_ctz(row->command)]) == 0)
            return run(row, argc, argv, 1);
    return run(commands, argc, argv, 0);
}
