#include "formats/database/sample_queue.h"

#include <stdlib.h>

void sample_queue_deinit(struct sample_queue *queue)
{
    worker_deinit(&queue->worker);
    free(queue->filling.samples);
    free(queue->inserting.samples);
    arena_deinit(&queue->filling.fields);
    arena_deinit(&queue->inserting.fields);
}

/* `earlier` is what the statement had at this row in its last run, or NULL. */
static void bind_sample(const struct sample_queue *queue, struct sqlite3_stmt *statement,
                        size_t row, const struct queued_sample *sample,
                        const struct queued_sample *earlier)
{
    struct sql *sql = queue->sql;
    size_t first = row * (queue->number_count + 1);
    for (size_t i = 0; i < queue->number_count; i++) {
        bool is_known = sample->known >> i & 1;
        if (!earlier || is_known != (earlier->known >> i & 1) ||
            (is_known && sample->numbers[i] != earlier->numbers[i]))
            sql_bind(sql, statement, first + queue->positions[i],
                     &(struct sql_value){is_known ? SQL_INTEGER : SQL_NULL,
                                         .integer = is_known ? sample->numbers[i] : 0});
    }
    sql_bind(
        sql, statement, first + queue->positions[queue->number_count],
        &(struct sql_value){sample->fields.size ? SQL_TEXT : SQL_NULL, .bytes = sample->fields});
}

static void insert_batch(void *context)
{
    struct sample_queue *queue = context;
    struct sample_batch *batch = &queue->inserting;
    size_t done = 0;
    for (; batch->count - done >= SAMPLES_PER_INSERT; done += SAMPLES_PER_INSERT) {
        for (size_t i = 0; i < SAMPLES_PER_INSERT; i++) {
            const struct queued_sample *sample = &batch->samples[done + i];
            bind_sample(queue, queue->insert_many, i, sample,
                        done ? sample - SAMPLES_PER_INSERT : NULL);
        }
        sql_execute(queue->sql, queue->insert_many, NULL, 0);
    }
    for (; done < batch->count; done++) {
        bind_sample(queue, queue->insert_one, 0, &batch->samples[done], NULL);
        sql_execute(queue->sql, queue->insert_one, NULL, 0);
    }
    batch->count = 0;
    arena_reset(&batch->fields);
}

static void hand_over(struct sample_queue *queue)
{
    worker_wait(&queue->worker);
    struct sample_batch empty = queue->inserting;
    queue->inserting = queue->filling;
    queue->filling = empty;
    worker_give(&queue->worker, insert_batch, queue);
}

struct queued_sample *sample_queue_add(struct sample_queue *queue, struct slice fields)
{
    struct sample_batch *batch = &queue->filling;
    if (batch->count == SAMPLES_PER_BATCH)
        hand_over(queue);
    if (!batch->samples)
        batch->samples = must_malloc(SAMPLES_PER_BATCH * sizeof *batch->samples);
    struct queued_sample *sample = &batch->samples[batch->count++];
    sample->known = 0;
    sample->fields = fields.size ? arena_copy(&batch->fields, fields) : SLICE("");
    return sample;
}

void sample_queue_flush(struct sample_queue *queue)
{
    hand_over(queue);
    worker_wait(&queue->worker);
}
