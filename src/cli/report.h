/* `syscollapse report`: a one-screen summary with findings. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include "cli/options.h"
#include "cli/status.h"

extern const char report_usage[];

enum exit_status run_report(struct options *options);

#endif
