/* The exports that have a row for each sample. */
#ifndef CLI_EXPORT_ROWS_H
#define CLI_EXPORT_ROWS_H

#include "cli/options.h"
#include "cli/status.h"

/* Prints its own failures. With `is_remote`, the output is a URL. */
enum exit_status export_rows(struct options *options, row_writer_maker *create, bool is_remote);

#endif
