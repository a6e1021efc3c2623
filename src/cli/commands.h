/* Each command is a file with its usage and a function, which prints its own failures. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "cli/options.h"
#include "cli/status.h"

extern const char collapse_usage[], record_usage[], export_usage[], report_usage[], flame_usage[],
    diff_usage[];

typedef enum exit_status command_runner(struct options *options);
command_runner run_collapse, run_record, run_export, run_report, run_flame, run_diff;

#endif
