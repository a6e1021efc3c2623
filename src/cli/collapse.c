#include "cli/collapse.h"

#include "cli/health_notes.h"
#include "cli/load.h"
#include "cli/message.h"
#include "cli/selection_notes.h"
#include "output/destination.h"

static const char usage[] =
    "Usage: syscollapse [collapse] [SELECTOR...] [INPUT...] [OPTION...]\n"
    "Prints the call stacks that do a program's I/O, folded for a flame graph.\n"
    "\n"
    "  perf record -e syscalls:sys_enter_read,syscalls:sys_enter_write --call-graph dwarf ./app\n"
    "  syscollapse sys_enter_read perf.data > reads.folded\n"
    "  perf script | syscollapse sys_enter_read > reads.folded\n"
    "\n"
    "Selectors:\n"
    "  sys_enter_read, sys_enter_write, ...   one syscall, by the bytes asked for\n"
    "  read, write, pread64, ...              one syscall, by the bytes moved\n"
    "  reads, writes, io                      a family, by the bytes moved (default: io)\n"
    "  syncs                                  fsync and its kin, by calls\n"
    "\n"
    "An input is a perf.data or the text of `perf script`. The default is standard input.\n"
    "\n"
    "Options:\n";

static void print_help(FILE *file)
{
    fputs(usage, file);
    options_print_help(file);
}

static enum exit_status print_information(const struct options *options)
{
    struct error error;
    struct destination out;
    destination_open(&out, "-", &error);
    if (options->wants_help)
        print_help(out.file);
    else
        fputs("syscollapse " SYSCOLLAPSE_VERSION "\n", out.file);
    return destination_close(&out, &error) ? STATUS_DONE : print_failure(&error);
}

static enum exit_status write_result(const struct loaded *loaded, const struct options *options)
{
    struct error error;
    struct destination out;
    if (!destination_open(&out, options->output, &error))
        return print_failure(&error);
    struct output_job job = {
        .profile = &loaded->collector.profile,
        .store = &loaded->store,
        .layout = &options->layout,
        .file = out.file,
    };
    options->format->write(&job);
    if (!destination_close(&out, &error))
        return print_failure(&error);

    const struct health *health = &loaded->health;
    bool is_incomplete =
        health_has_loss(health) || health->unreadable || health->open_ends || health->selected == 0;
    if (!options->quiet) {
        print_selection_notes(&loaded->collector, options);
        print_health_notes(health);
        if (job.saturated)
            print_message("warning", "a sum is saturated: it stopped at 2^63-1");
    }
    return options->strict && is_incomplete ? STATUS_INCOMPLETE : STATUS_DONE;
}

static enum exit_status collapse(struct options *options)
{
    if (options->wants_help || options->wants_version)
        return print_information(options);
    if (!choose_default_input(options)) {
        print_help(stderr);
        return STATUS_FAILED;
    }

    struct error error;
    if (!destination_check(options->output, options->inputs, options->input_count, &error))
        return print_failure(&error);

    struct loaded loaded;
    bool ok = load_inputs(&loaded, options, &error) && check_answerable(&loaded.collector, &error);
    enum exit_status status = ok ? write_result(&loaded, options) : print_failure(&error);
    loaded_deinit(&loaded);
    return status;
}

enum exit_status run_collapse(int argc, char **argv)
{
    struct options options;
    struct error error;
    enum exit_status status =
        options_parse(&options, argc, argv, &error) ? collapse(&options) : print_failure(&error);
    options_deinit(&options);
    return status;
}
