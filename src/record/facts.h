/* What a live recording says of itself. docs/database.md lists the facts. */
#ifndef RECORD_FACTS_H
#define RECORD_FACTS_H

#include "record/recorder.h"

void describe_recording(const struct record_job *job);

#endif
