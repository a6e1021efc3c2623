/* The layouts of tracepoints' values, read from their format files by libtraceevent. */
#ifndef INPUT_PERFDATA_TRACEPOINT_H
#define INPUT_PERFDATA_TRACEPOINT_H

#include "model/sample.h"

enum field_kind {
    FIELD_NUMBER,
    FIELD_TEXT,
    FIELD_ARRAY, /* Of numbers. */
};

enum field_storage {
    STORED_IN_PLACE,
    STORED_ELSEWHERE, /* The field holds the size and offset of its contents. */
    STORED_AFTER,     /* As STORED_ELSEWHERE, with the offset counted from the field's end. */
};

struct field_layout {
    struct slice name;
    enum field_kind kind;
    enum field_storage storage;
    uint32_t offset;
    uint32_t size;
    uint32_t item_size;
    bool is_signed;
    const struct field_layout *pointee; /* For a pointer to a path: where the kernel copied it. */
};

struct tracepoint {
    uint64_t id;
    struct slice name;           /* "system:event" */
    struct field_layout *fields; /* Without the common ones, and without the program's buffer. */
    size_t field_count;
    bool is_borrowed; /* From the running kernel, which may not be the recorded one. */
};

struct tracepoints {
    struct table by_id; /* -> struct tracepoint * */
    struct arena memory;
};

void tracepoints_init(struct tracepoints *tracepoints);
void tracepoints_deinit(struct tracepoints *tracepoints);

/* Reads perf's tracing data. False if it is damaged; the formats before the damage are kept. */
bool tracepoints_read_recorded(struct tracepoints *tracepoints, struct slice tracing_data);

/* Adds one format file. NULL if it cannot be read. */
struct tracepoint *tracepoints_add(struct tracepoints *tracepoints, struct slice system,
                                   struct slice format);

/* NULL if the id has no format. Valid until deinit. */
const struct tracepoint *tracepoints_find(const struct tracepoints *tracepoints, uint64_t id);

/* The result borrows `raw`. */
struct payload tracepoint_payload(const struct tracepoint *tracepoint, struct slice raw);

/* Fills a syscall event's `syscall`, `args` and `arg_count` from its type and payload. */
void tracepoint_decode_args(struct sample *sample, enum syscall_abi abi);

#endif
