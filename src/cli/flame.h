/* `syscollapse flame`: a flame graph, as a page or a picture. */
#ifndef CLI_FLAME_H
#define CLI_FLAME_H

#include "cli/options.h"
#include "cli/status.h"

extern const char flame_usage[];

enum exit_status run_flame(struct options *options);

#endif
