/* Records through the kernel's tracepoints. The calling thread drains the rings and unwinds. */
#ifndef SOURCE_LIVE_PERF_PERF_H
#define SOURCE_LIVE_PERF_PERF_H

#include "source/live/live.h"

/* As live_record. */
bool record_with_perf(const struct live_job *job, struct live_outcome *outcome,
                      struct error *error);

#endif
