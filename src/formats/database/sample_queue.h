/* Inserts into `sample_rows` by the batch, since that is half of the time of an export. */
#ifndef FORMATS_DATABASE_SAMPLE_QUEUE_H
#define FORMATS_DATABASE_SAMPLE_QUEUE_H

#include "formats/database/format.h"
#include "util/arena.h"
#include "util/sql.h"
#include "util/worker.h"

enum {
    SAMPLES_PER_INSERT = 32,
    SAMPLES_PER_BATCH = 64 * SAMPLES_PER_INSERT,
};

struct queued_sample {
    uint64_t known; /* 1 << position, for each number that is not NULL */
    int64_t numbers[MAX_OPERATION_COLUMNS + COLUMN_FIELDS]; /* As add_sample_columns lists them. */
    struct slice fields;
};

struct sample_batch {
    struct queued_sample *samples;
    size_t count;
    struct arena fields;
};

/* A zeroed one with `sql` and `number_count` is ready. Start `worker` to have the batches inserted
 * meanwhile. */
struct sample_queue {
    struct sql *sql;
    size_t number_count; /* The columns before `fields`, which is the last. */
    uint8_t positions[MAX_OPERATION_COLUMNS + SAMPLE_COLUMN_COUNT]; /* Of each, in the table. */
    struct sqlite3_stmt *insert_one, *insert_many;
    struct sample_batch filling, inserting;
    struct worker worker; /* Wait for it before any other use of `sql`. */
};

void sample_queue_deinit(struct sample_queue *queue);

/* A row to fill, with all its numbers NULL. */
struct queued_sample *sample_queue_add(struct sample_queue *queue, struct slice fields);

/* Returns when all rows are in. */
void sample_queue_flush(struct sample_queue *queue);

static inline void set_number(struct queued_sample *sample, size_t position, struct optional number)
{
    sample->known |= (uint64_t)number.is_known << position;
    sample->numbers[position] = number.value;
}

#endif
