/* Files by build id, from debuginfod's cache, and from the servers that DEBUGINFOD_URLS names. */
#ifndef STACK_BINARY_DEBUGINFOD_H
#define STACK_BINARY_DEBUGINFOD_H

#include "model/health.h"
#include "stack/binary/build_id.h"

enum served_file {
    SERVED_DEBUG_FILE,
    SERVED_BINARY,
};

/* A zeroed one has not been used. */
struct debuginfod {
    struct debuginfod_client *client;
    bool has_failed; /* Then no server is asked again, since each try may take minutes. */
};

void debuginfod_deinit(struct debuginfod *servers);

/* A descriptor, or -1. With NULL for `servers`, only the cache is used. A failure goes to health.
 */
int debuginfod_open(struct debuginfod *servers, const struct build_id *id, enum served_file kind,
                    struct health *health);

#endif
