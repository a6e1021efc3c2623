/* The way from events into a recording database, for the commands that write one. */
#ifndef CLI_SAVING_H
#define CLI_SAVING_H

#include "analysis/tabulator.h"
#include "cli/load.h"
#include "output/database/writer.h"

/* The members point at each other, so it must not be moved. */
struct saving {
    struct loaded loaded;
    struct tabulator tabulator; /* Its sink takes the events. */
    struct database_writer database;
};

/* Borrows `options`, whose `output` must be set. Call saving_deinit even if this fails. */
bool saving_init(struct saving *saving, struct options *options, struct error *error);
void saving_deinit(struct saving *saving);

#endif
