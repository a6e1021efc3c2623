/* What a perf.data says of its machine and its events, as facts for a sink that wants details. */
#ifndef INPUT_PERFDATA_FACTS_H
#define INPUT_PERFDATA_FACTS_H

#include "input/perfdata/event_list.h"
#include "model/sink.h"

/* Does nothing for a feature that is no fact, or is damaged. */
void describe_feature(const struct sink *sink, uint64_t feature, struct slice contents);

/* Gives the fact "event:NAME": a JSON object of the attributes that are set. */
void describe_attributes(const struct sink *sink, const struct recorded_event *event,
                         const struct tracepoints *tracepoints);

#endif
