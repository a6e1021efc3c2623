/* Inserts samples and their shapes by the batch, since that is half of the time of an export. */
#ifndef FORMATS_DATABASE_SAMPLE_QUEUE_H
#define FORMATS_DATABASE_SAMPLE_QUEUE_H

#include "formats/database/sample_layout.h"
#include "util/buffer.h"
#include "util/sql.h"
#include "util/table.h"
#include "util/worker.h"

/* A row of one of the two tables. Only as many numbers as that has are ever read. */
struct queued_row {
    uint64_t known; /* 1 << position, for each column that is not NULL */
    int64_t numbers[MAX_SAMPLE_COLUMNS];
};

struct queued_sample {
    struct queued_row rows[SAMPLE_TABLE_COUNT];
};

struct sample_batch {
    struct buffer rows[SAMPLE_TABLE_COUNT]; /* Each cut to the width of its table. */
    struct buffer fields;                   /* A row's number for them is where they begin. */
    size_t count;
};

/* It must not be moved. Start `worker` to have the batches inserted meanwhile. */
struct sample_queue {
    struct sql *sql;
    struct sample_layout layout;
    struct sqlite3_stmt *insert_one[SAMPLE_TABLE_COUNT], *insert_many[SAMPLE_TABLE_COUNT];
    struct table shapes; /* The recent ones. One that was forgotten is stored again. */
    int64_t forgotten_shapes;
    struct sample_batch filling, inserting;
    struct worker worker; /* Wait for it before any other use of `sql`. */
};

void sample_queue_init(struct sample_queue *queue, struct sql *sql);
void sample_queue_deinit(struct sample_queue *queue);

/* Call whenever the connection has been opened. */
void sample_queue_prepare(struct sample_queue *queue);

/* Every column of `sample` but the shape and the fields must have been set. */
void sample_queue_add(struct sample_queue *queue, struct queued_sample *sample,
                      struct slice fields);

/* Returns when all rows are in. */
void sample_queue_flush(struct sample_queue *queue);

/* Each row's `known` must have started as 0. */
static inline void set_number(const struct sample_queue *queue, struct queued_sample *sample,
                              size_t column, struct optional number)
{
    const struct stored_column *stored = &queue->layout.all[column];
    struct queued_row *row = &sample->rows[stored->table];
    row->known |= (uint64_t)number.is_known << stored->position;
    row->numbers[stored->position] = number.value;
}

#endif
