/* `syscollapse [collapse]`: folded stacks. */
#ifndef CLI_COLLAPSE_H
#define CLI_COLLAPSE_H

#include "cli/options.h"
#include "cli/status.h"

extern const char collapse_usage[];

enum exit_status run_collapse(struct options *options);

#endif
