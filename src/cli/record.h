/* `syscollapse record`: records a command or a process into a database. */
#ifndef CLI_RECORD_H
#define CLI_RECORD_H

#include "cli/options.h"
#include "cli/status.h"

extern const char record_usage[];

enum exit_status run_record(struct options *options);

#endif
