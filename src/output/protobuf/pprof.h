/* A profile for `go tool pprof` and the viewers that read its format. See docs/export.md. */
#ifndef OUTPUT_PROTOBUF_PPROF_H
#define OUTPUT_PROTOBUF_PPROF_H

#include "analysis/summary.h"
#include "util/stash.h"

#define PPROF_PARTS (1U << PART_COMM | 1U << PART_FILE | 1U << PART_PEER | 1U << PART_STACK)

/* Its file is the gzip of this. The summary must keep PPROF_PARTS. `verdict` is valid UTF-8. */
void pack_pprof(const struct summary *summary, struct naming naming, struct slice verdict,
                struct stash *out);

#endif
