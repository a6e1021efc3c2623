/* Runs one statement by the protocol of Trino and Presto: a POST, then a GET for each page. */
#ifndef OUTPUT_TRINO_STATEMENT_H
#define OUTPUT_TRINO_STATEMENT_H

#include "output/trino/http.h"
#include "output/trino/reply.h"

struct statement {
    struct slice text;
    bool is_repeatable; /* If not, it is sent again only when it is known not to have run. */
    uint64_t timeout;   /* Nanoseconds, for all of it. */
};

enum statement_outcome {
    STATEMENT_DONE,
    STATEMENT_FAILED,
    STATEMENT_IN_DOUBT, /* It may have run. */
};

/* `reply` must be empty. Unless it is done, `error` says why. */
enum statement_outcome run_statement(struct http *http, struct statement statement,
                                     struct reply *reply, struct error *error);

#endif
