/* `syscollapse [collapse]`: folded stacks. */
#include "cli/commands.h"

#include "cli/load.h"
#include "cli/message.h"
#include "util/destination.h"

const char collapse_usage[] =
    "Usage: syscollapse [collapse] [SELECTOR...] [INPUT...] [OPTION...]\n"
    "Prints the call stacks that do a program's I/O, folded for a flame graph.\n"
    "\n"
    "  syscollapse record -- ./app\n"
    "  syscollapse reads syscollapse.db > reads.folded\n"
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
    "An input is a recording, a perf.data, the text of `perf script` or folded stacks.\n"
    "The default is standard input.\n"
    "The other commands are record, report, flame, diff and export; each has its own --help.\n";

static enum exit_status write_result(struct loaded *loaded, const struct options *options)
{
    struct error error;
    struct destination out;
    if (!destination_open(&out, options->output, &error))
        return print_failure(&error);
    struct output_job job = {
        .profile = &loaded->summary.profile,
        .store = &loaded->store,
        .layout = &options->layout,
        .file = out.file,
    };
    options->format->write(&job);
    if (!destination_close(&out, &error))
        return print_failure(&error);

    const struct health *health = &loaded->health;
    if (!options->quiet) {
        print_all_notes(loaded, options);
        if (job.saturated)
            print_message("warning", "a sum is saturated: it stopped at 2^63-1");
    }
    return status_of_reading(options, health, health->selected);
}

enum exit_status run_collapse(struct options *options)
{
    return load_and_write(options, write_result);
}
