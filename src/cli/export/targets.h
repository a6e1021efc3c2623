/* What `export` can write. Each prints its own failures. */
#ifndef CLI_EXPORT_TARGETS_H
#define CLI_EXPORT_TARGETS_H

#include "cli/options.h"
#include "cli/status.h"

/* A row for each sample. With `is_remote`, the output is a URL. */
enum exit_status export_rows(struct options *options, row_writer_maker *create, bool is_remote);

/* These are made from a profile. */
enum exit_status export_baseline(struct options *options);
enum exit_status export_pprof(struct options *options);
enum exit_status export_nflxprofile(struct options *options);

#endif
