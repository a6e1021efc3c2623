/* `syscollapse diff`: the regression gate. */
#ifndef CLI_DIFF_H
#define CLI_DIFF_H

#include "cli/options.h"
#include "cli/status.h"

extern const char diff_usage[];

enum exit_status run_diff(struct options *options);

#endif
