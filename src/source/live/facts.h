/* What a live recording says of itself. docs/database.md lists the facts. */
#ifndef SOURCE_LIVE_FACTS_H
#define SOURCE_LIVE_FACTS_H

#include "source/live/live.h"

void describe_recording(const struct live_job *job);

#endif
