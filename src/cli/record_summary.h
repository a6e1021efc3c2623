/* The lines with which `record` ends. */
#ifndef CLI_RECORD_SUMMARY_H
#define CLI_RECORD_SUMMARY_H

#include "analysis/collector.h"
#include "cli/options.h"

/* `totals` must have selected all calls. */
void print_record_summary(const struct collector *totals, const struct options *options,
                          const struct live_outcome *outcome);

#endif
