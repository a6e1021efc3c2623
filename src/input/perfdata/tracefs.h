/* The running kernel's tracepoints. */
#ifndef INPUT_PERFDATA_TRACEFS_H
#define INPUT_PERFDATA_TRACEFS_H

#include "input/perfdata/tracepoint.h"

/* Adds the format in ".../SYSTEM/EVENT". NULL if there is none that can be read. */
struct tracepoint *read_running_format(struct tracepoints *tracepoints, struct slice folder);

/* For a recording that was cut before its formats: adds those that tracefs has for the ids. */
void borrow_running_formats(struct tracepoints *tracepoints, const uint64_t *ids, size_t count);

#endif
