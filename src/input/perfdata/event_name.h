/* Names for events, also those that a recording gives only as numbers. */
#ifndef INPUT_PERFDATA_EVENT_NAME_H
#define INPUT_PERFDATA_EVENT_NAME_H

#include "input/perfdata/event_list.h"

/* Appends the name as perf would print it, such as "cycles:ppH". `tracepoint` may be NULL. */
void add_event_name(struct buffer *name, const struct recorded_event *event,
                    const struct tracepoint *tracepoint);

#endif
