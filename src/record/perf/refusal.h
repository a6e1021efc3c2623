/* Why the kernel will not let this process record, and what the user can do about it. */
#ifndef RECORD_PERF_REFUSAL_H
#define RECORD_PERF_REFUSAL_H

#include "util/buffer.h"
#include "util/error.h"

/* Puts the folder of tracefs into `folder`. Fails if it is not mounted, or may not be read. */
bool find_tracefs(struct buffer *folder, struct error *error);

/* Always fails. `cause` is the errno of perf_event_open. */
bool explain_perf_refusal(int cause, struct error *error);

/* Whether this kernel's tracepoints copy the path of an open. */
bool tracepoints_copy_names(struct error *error);

#endif
