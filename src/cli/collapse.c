/* `syscollapse [collapse]`: folded stacks. */
#include "cli/commands.h"

#include "cli/load.h"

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
    "  syncs, opens, metadata                 fsync, open or stat, and their kin, by calls\n"
    "  faults                                 page faults on mapped files, by disk bytes\n"
    "  all                                    every family, by calls\n"
    "\n"
    "An input is a recording, a perf.data, the text of `perf script` or folded stacks.\n"
    "The default is standard input.\n"
    "The other commands are record, report, flame, diff and export; each has its own --help.\n";

static bool write_result(struct result *result)
{
    struct output_job job = {
        .profile = &result->loaded->summary.profile,
        .store = &result->loaded->store,
        .layout = &result->options->layout,
        .out = &result->out,
    };
    result->options->format->write(&job);
    return true;
}

enum exit_status run_collapse(struct options *options)
{
    return load_and_write(options, write_result);
}
