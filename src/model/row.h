/*
 * A sample as tables hold it. The first sample of an I/O call or an open also carries the whole
 * call, so each call is in exactly one row.
 */
#ifndef MODEL_ROW_H
#define MODEL_ROW_H

#include "process/call.h"

/* What only exports show. A call has those of its first sample. */
struct row_details {
    struct cpu_state state;
    struct slice fields; /* See model/fields.h. Empty if there are none. */
};

struct row {
    const struct event_type *type;
    struct origin origin;
    int32_t cpu;
    uint64_t period;
    struct descriptor descriptor; /* Of a copy, its destination. */
    const struct call *call;      /* Or NULL. */
    struct row_details details;
};

/* The details are left empty. */
struct row row_of_call(const struct call *call);

/* The row's file; for an open, its path. */
static inline string_id row_file(const struct row *row)
{
    bool is_open = row->call && row->call->syscall->effect == EFFECT_OPEN;
    return is_open ? row->call->path : row->descriptor.file;
}

/* Each is -1 if the row has no call, or the input did not give it. */
struct call_amounts {
    int64_t requested;
    int64_t bytes;
    int64_t duration;
};

struct call_amounts amounts_of_row(const struct row *row);

/* The event with which a source hands on a row. It borrows the row. */
struct event event_of_row(const struct row *row);

#endif
