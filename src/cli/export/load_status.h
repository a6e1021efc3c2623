/* Tells the user what has gone into a server's table: as progress, on failure, and on a signal. */
#ifndef CLI_EXPORT_LOAD_STATUS_H
#define CLI_EXPORT_LOAD_STATUS_H

#include "cli/progress.h"
#include "formats/row_writer.h"

struct tally {
    struct progress_line line;
    bool shows_progress;
    struct error latest; /* Empty until the first update. */
};

/* Only one may be in use at a time. */
struct row_watcher tally_start(struct tally *tally, bool wants_progress);

/* Appends the tally to `failure`, if there are both. */
void tally_end(struct tally *tally, struct error *failure);

#endif
