/* Fills the tables of a recording. A name, frame or stack is written when a row first needs it. */
#ifndef FORMATS_DATABASE_TABLES_H
#define FORMATS_DATABASE_TABLES_H

#include "formats/database/format.h"
#include "formats/database/sample_queue.h"
#include "model/branch_stacks.h"
#include "model/row.h"
#include "stack/frame_name.h"
#include "util/id_set.h"
#include "util/sql.h"

enum insertion {
    INSERT_NAME,
    INSERT_EVENT,
    INSERT_THREAD,
    INSERT_FRAME,
    INSERT_STACK,
    INSERT_BRANCH,
    INSERT_INPUT,
    INSERT_FACT,
    INSERT_HEALTH,
    INSERT_PROBLEM,
    INSERTION_COUNT,
};

struct tables {
    struct sql *sql;
    struct store *store;
    struct sqlite3_stmt *insertions[INSERTION_COUNT];
    struct frame_namer namer;
    struct buffer text;

    /* What has been written. The ids are the store's, but for those of threads. */
    struct id_set names, events, frames, stacks;
    struct table threads;
    uint32_t last_thread;
    struct branch_stacks branch_stacks;
    int64_t sample_count;
    int64_t input;  /* The current one. They count from 1. */
    uint64_t start; /* The earliest time that it has shown or stated, or UNKNOWN_TIME. */

    struct sample_queue queue;
};

void tables_init(struct tables *tables, struct sql *sql, struct store *store);
void tables_deinit(struct tables *tables);

/* Call whenever the connection has been opened, before the functions below. */
void tables_prepare(struct tables *tables);

struct row_sink tables_sink(struct tables *tables);

/* Makes the stacks that have the frame `id` show `shown` in its place. */
void tables_replace_frame(struct tables *tables, frame_id id, frame_id shown);

/* Writes the rows that wait, and health as it now is. */
void tables_flush(struct tables *tables, const struct health *health, bool is_finished);

#endif
