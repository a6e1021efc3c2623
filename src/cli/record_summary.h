/* The lines with which `record` ends. */
#ifndef CLI_RECORD_SUMMARY_H
#define CLI_RECORD_SUMMARY_H

#include "cli/load.h"

void print_record_summary(struct loaded *loaded, const struct options *options,
                          const struct record_outcome *outcome);

#endif
