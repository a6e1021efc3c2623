/* The fields of a PERF_RECORD_SAMPLE. The slices point into the record, at any alignment. */
#ifndef INPUT_PERFDATA_SAMPLE_H
#define INPUT_PERFDATA_SAMPLE_H

#include "input/perfdata/format.h"
#include "stack/unwind/rule.h"

/* As the kernel gives it. */
struct recorded_branch {
    uint64_t from;
    uint64_t to;
    uint64_t flags;
};

struct sample_record {
    uint64_t ip;
    uint64_t time; /* Or UNKNOWN_TIME. */
    uint64_t period;
    uint64_t address; /* Of the data, as in a page fault; or 0. */
    int32_t pid;      /* These three may be UNKNOWN_ID. */
    int32_t tid;
    int32_t cpu;
    uint16_t mode; /* PERF_RECORD_MISC_KERNEL and its kin. */

    struct slice counters; /* Items of `counter_size` bytes: a value, then an id. */
    size_t counter_size;
    size_t counter_id_offset;
    struct slice chain; /* uint64_t addresses and context marks, leaf first. */
    struct slice raw;
    struct slice branches; /* struct recorded_branch */
    uint64_t register_abi; /* PERF_SAMPLE_REGS_ABI_NONE if there is no dump. */
    bool is_32_bit;        /* Known only if it has registers. */
    struct stack_dump dump;
};

/* False if the record is too short for its layout. */
bool sample_parse(const struct perf_event_attr *attr, const struct record *record,
                  struct sample_record *sample);

#endif
