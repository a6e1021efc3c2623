/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2. */
#ifndef INPUT_PERFDATA_MMAP_RECORD_H
#define INPUT_PERFDATA_MMAP_RECORD_H

#include "input/perfdata/format.h"
#include "process/machine.h"

/* Tells the machine of the mapping. False if the record is too short. */
bool take_mmap_record(struct machine *machine, const struct record *record);

#endif
