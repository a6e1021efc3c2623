/* Tells the user what has gone into a server's table: as progress, on failure, and on a signal. */
#ifndef CLI_EXPORT_LOAD_STATUS_H
#define CLI_EXPORT_LOAD_STATUS_H

#include "cli/progress.h"
#include "formats/row_writer.h"

struct load_status {
    struct progress_line line;
    bool shows_progress;
    struct error latest; /* Empty until the first update. */
};

/* Only one may be in use at a time. */
struct row_watcher load_status_start(struct load_status *status, bool wants_progress);

/* Appends the status to `failure`, if there are both. */
void load_status_end(struct load_status *status, struct error *failure);

#endif
