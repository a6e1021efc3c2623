/* One page of a server's answer to a statement. */
#ifndef OUTPUT_TRINO_REPLY_H
#define OUTPUT_TRINO_REPLY_H

#include "util/buffer.h"
#include "util/error.h"

/* What the pages so far have said. A zeroed one is empty. */
struct reply {
    struct buffer next_uri;     /* Empty after the last page. */
    struct buffer error_name;   /* Empty unless the statement failed. */
    struct buffer first_values; /* The texts in the first column, each with a NUL after it. */
    bool has_count;
    uint64_t count; /* The rows that it changed. */
};

void reply_deinit(struct reply *reply);

/* Fails if the page is none, or says that the statement failed. */
bool reply_add_page(struct reply *reply, struct slice page, struct error *error);

#endif
