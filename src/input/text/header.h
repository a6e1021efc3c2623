/*
 * The first line of a sample or side-band record:
 *
 *     [VM:n VCPU:n] comm pid/tid [cpu] misc tod time: period event: payload
 *
 * perf script -F can drop any part, and comm can look like any of the others.
 */
#ifndef INPUT_TEXT_HEADER_H
#define INPUT_TEXT_HEADER_H

#include "model/sample.h"

/* The kernel's limit. */
enum {
    MAX_COMM_SIZE = 15
};

enum header_kind {
    HEADER_SAMPLE,
    HEADER_SIDE_BAND,      /* The payload starts at "PERF_RECORD_". */
    HEADER_DEFERRED_STACK, /* The payload starts at "DEFERRED CALLCHAIN". */
};

/* The slices point into the line. */
struct header {
    enum header_kind kind;
    struct slice comm;      /* Without blanks around it. */
    struct slice event;     /* Without its final colon; empty if it was not printed. */
    struct slice time_text; /* Empty if the time was not printed. */
    struct slice payload;   /* The rest of the line, with its blanks. */
    uint64_t time;
    uint64_t period;
    int32_t pid;
    int32_t tid;
    int32_t cpu;
    bool is_one_line;       /* perf right-aligns comm only if no call stack follows. */
    bool is_latency_format; /* perf script -L, which pads comm. */
    /* False if ordinary prose could look like this, so that only a frame after it confirms it. */
    bool is_certain;
};

bool header_parse(struct slice line, struct header *header);

/* For text with neither times nor event names. `text` must end where the header does. */
bool header_parse_bare(struct slice text, struct header *header);

static inline bool is_certain_header(struct slice line)
{
    struct header header;
    return header_parse(line, &header) && header.is_certain;
}

#endif
