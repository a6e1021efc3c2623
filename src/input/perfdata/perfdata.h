/* Reads perf.data, in its file and its pipe form. */
#ifndef INPUT_PERFDATA_PERFDATA_H
#define INPUT_PERFDATA_PERFDATA_H

#include "input/reading.h"
#include "input/stream.h"

#define DIRECTORY_RECORDING_ADVICE                                                             \
    "this is a recording in several files, from perf record --threads or --kcore; pipe `perf " \
    "script` into syscollapse instead"

/* Fails if the header or the list of events cannot be read. */
bool perfdata_read(struct stream **stream, const struct reading *reading, struct error *error);

#endif
