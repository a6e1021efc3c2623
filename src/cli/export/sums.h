/* The exports that are made from a profile. Each prints its own failures. */
#ifndef CLI_EXPORT_SUMS_H
#define CLI_EXPORT_SUMS_H

#include "cli/options.h"
#include "cli/status.h"

enum exit_status export_baseline(struct options *options);
enum exit_status export_pprof(struct options *options);
enum exit_status export_nflxprofile(struct options *options);

#endif
