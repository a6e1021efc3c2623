/* Names for events that a recording gives only as numbers. */
#ifndef SOURCE_PERFDATA_EVENT_NAME_H
#define SOURCE_PERFDATA_EVENT_NAME_H

#include <linux/perf_event.h>

#include "util/buffer.h"

/* Appends the name as perf would print it, such as "cycles:ppH". */
void add_name_from_attr(struct buffer *name, const struct perf_event_attr *attr);

#endif
