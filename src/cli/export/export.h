/* `syscollapse export`: writes the events of inputs in another format. */
#ifndef CLI_EXPORT_EXPORT_H
#define CLI_EXPORT_EXPORT_H

#include "cli/options.h"
#include "cli/status.h"

extern const char export_usage[];

enum exit_status run_export(struct options *options);

#endif
