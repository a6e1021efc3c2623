/* Numbers of the perf.data format that the build machine's kernel headers lack, or may lack. */
#ifndef INPUT_PERFDATA_FORMAT_H
#define INPUT_PERFDATA_FORMAT_H

#include <linux/perf_event.h>

#include "util/byte_cursor.h"

enum {
    RECORD_HEADER_SIZE = 8,
    RECORD_CALLCHAIN_DEFERRED = 22,

    /* From here on, records are perf's own, and are not ordered by time. */
    RECORD_ATTR = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,

    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_SIZED = 83,
    RECORD_TYPE_LIMIT = 256, /* A higher type is taken for damage. */
};

enum {
    FEATURE_TRACING_DATA = 1,
    FEATURE_BUILD_IDS = 2,
    FEATURE_HOST = 3,
    FEATURE_OS_RELEASE = 4,
    FEATURE_PERF_VERSION = 5,
    FEATURE_ARCH = 6,
    FEATURE_CPU_COUNTS = 7,
    FEATURE_CPU_MODEL = 8,
    FEATURE_CPU_ID = 9,
    FEATURE_MEMORY = 10,
    FEATURE_COMMAND_LINE = 11,
    FEATURE_EVENT_NAMES = 12,
    FEATURE_DIRECTORY = 24,
    FEATURE_LIMIT = 256,
};

enum {
    MISC_FORK_BEFORE_EXEC = 1 << 13,
    MISC_MMAP_BUILD_ID = 1 << 14,
    MISC_BUILD_ID_SIZE = 1 << 15,
    MISC_DROPPED_BY_FILTER = 1 << 15,
    READ_FORMAT_LOST = 1 << 4,
    BRANCH_HARDWARE_INDEX = 1 << 17,
    BRANCH_COUNTERS = 1 << 19,
};

#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

struct record {
    uint32_t type;
    uint16_t misc;
    uint16_t size; /* With the header. */
    struct slice body;
};

/* Reads the header at the start of `bytes`. False if that, or the body, is not all there. */
static inline bool record_parse(struct slice bytes, struct record *record)
{
    struct byte_cursor in = bytes_of(bytes);
    record->type = bytes_u32(&in);
    record->misc = bytes_u16(&in);
    record->size = bytes_u16(&in);
    record->body = bytes_take(&in, (uint64_t)record->size - RECORD_HEADER_SIZE);
    return !in.overrun;
}

/* A string in a feature. */
static inline struct slice take_text(struct byte_cursor *in)
{
    return before_nul(bytes_take(in, bytes_u32(in)));
}

#endif
