/* A profile for FlameScope. See docs/export.md. */
#ifndef OUTPUT_PROTOBUF_NFLXPROFILE_H
#define OUTPUT_PROTOBUF_NFLXPROFILE_H

#include "analysis/summary.h"
#include "model/notes.h"
#include "util/destination.h"

#define NFLXPROFILE_PARTS (1U << PART_COMM | 1U << PART_STACK)

struct nflxprofile_job {
    const struct summary *summary; /* With NFLXPROFILE_PARTS and a series, which gets sorted. */
    struct naming naming;
    uint64_t sample_every; /* Or 0, for one sample for each event. */
    struct slice verdict;  /* Valid UTF-8. */
    struct notes *notes;
};

/* Fails, and writes nothing, if there are more samples than the format can hold. */
bool write_nflxprofile(const struct nflxprofile_job *job, struct destination *out,
                       struct error *error);

#endif
