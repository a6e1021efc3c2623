/* Records through the kernel's tracepoints. The calling thread drains the rings and unwinds. */
#ifndef RECORD_PERF_PERF_H
#define RECORD_PERF_PERF_H

#include "record/recorder.h"

/* As live_record. */
bool record_with_perf(const struct record_job *job, struct record_outcome *outcome,
                      struct error *error);

#endif
