/* `syscollapse [collapse]`: folded stacks. */
#ifndef CLI_COLLAPSE_H
#define CLI_COLLAPSE_H

#include "cli/status.h"

/* argv[0] is skipped. */
enum exit_status run_collapse(int argc, char **argv);

#endif
