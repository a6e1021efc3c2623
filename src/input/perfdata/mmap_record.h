/*
 * PERF_RECORD_MMAP, PERF_RECORD_MMAP2 and PERF_RECORD_KSYMBOL. The last names kernel code that has
 * no file: eBPF programs and trampolines.
 */
#ifndef INPUT_PERFDATA_MMAP_RECORD_H
#define INPUT_PERFDATA_MMAP_RECORD_H

#include "input/perfdata/format.h"
#include "process/machine.h"

/* These tell the machine of the mapping. False if the record is too short. */
bool take_mmap_record(struct machine *machine, const struct record *record);
bool take_ksymbol_record(struct machine *machine, const struct record *record);

#endif
