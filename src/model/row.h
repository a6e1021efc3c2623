/*
 * A sample as tables hold it. The first sample of an I/O call or an open also carries the whole
 * call, so each call is in exactly one row.
 */
#ifndef MODEL_ROW_H
#define MODEL_ROW_H

#include "model/call.h"

struct row {
    const struct event_type *type;
    struct origin origin;
    int32_t cpu;
    uint64_t period;
    struct descriptor descriptor; /* Of a copy, its destination. */
    const struct call *call;      /* Or NULL. */
};

struct row row_of_call(const struct call *call);

/* The event with which a source hands on a row. It borrows the row. */
struct event event_of_row(const struct row *row);

#endif
