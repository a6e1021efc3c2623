/* The running kernel's tracepoints, for recordings that were cut before perf wrote their formats.
 */
#ifndef SOURCE_PERFDATA_TRACEFS_H
#define SOURCE_PERFDATA_TRACEFS_H

#include "source/perfdata/tracepoint.h"

/* Adds the formats of those ids that tracefs has, if it may be read. */
void borrow_running_formats(struct tracepoints *tracepoints, const uint64_t *ids, size_t count);

#endif
