#include "formats/database/sample_queue.h"

enum {
    ROWS_PER_INSERT = 32,
    SAMPLES_PER_BATCH = 64 * ROWS_PER_INSERT,
    MAX_RECENT_SHAPES = 1 << 15,
};

void sample_queue_init(struct sample_queue *queue, struct sql *sql)
{
    *queue = (struct sample_queue){.sql = sql};
    sample_layout_init(&queue->layout);
    table_init(&queue->shapes, 0);
}

static void batch_deinit(struct sample_batch *batch)
{
    for (size_t table = 0; table < SAMPLE_TABLE_COUNT; table++)
        buffer_deinit(&batch->rows[table]);
    buffer_deinit(&batch->fields);
}

void sample_queue_deinit(struct sample_queue *queue)
{
    worker_deinit(&queue->worker);
    batch_deinit(&queue->filling);
    batch_deinit(&queue->inserting);
    table_deinit(&queue->shapes);
}

void sample_queue_prepare(struct sample_queue *queue)
{
    /* The ids are left to SQLite, which then appends without a search. */
    for (size_t table = 0; table < SAMPLE_TABLE_COUNT; table++) {
        struct sql_insertion insertion = {sample_table_names[table], queue->layout.widths[table],
                                          .numbers_rows = true};
        queue->insert_one[table] = sql_prepare_insertion(queue->sql, insertion, 1);
        queue->insert_many[table] = sql_prepare_insertion(queue->sql, insertion, ROWS_PER_INSERT);
    }
}

static size_t row_size(const struct sample_queue *queue, enum sample_table table)
{
    return offsetof(struct queued_row, numbers) + queue->layout.widths[table] * sizeof(int64_t);
}

/* `row` is a struct queued_row, and `earlier` what the statement had there in its last run. */
static void bind_row(const struct sample_queue *queue, enum sample_table table,
                     struct sqlite3_stmt *statement, size_t place, const int64_t *row,
                     const int64_t *earlier)
{
    size_t width = queue->layout.widths[table];
    size_t text = table == SAMPLE_VALUES ? queue->layout.all[COLUMN_FIELDS].position : SIZE_MAX;
    int64_t changed = earlier ? row[0] ^ earlier[0] : -1;
    for (size_t i = 0; i < width; i++) {
        if (!(changed >> i & 1) && earlier && row[i + 1] == earlier[i + 1])
            continue;
        struct sql_value value = sql_integer_if(row[0] >> i & 1, row[i + 1]);
        if (i == text && value.kind != SQL_NULL)
            value = sql_text(slice_of(queue->inserting.fields.data + value.integer));
        sql_bind(queue->sql, statement, place * width + i, &value);
    }
}

static void insert_rows(struct sample_queue *queue, enum sample_table table)
{
    struct buffer *rows = &queue->inserting.rows[table];
    size_t stride = row_size(queue, table) / sizeof(int64_t);
    size_t count = rows->size / row_size(queue, table);
    const int64_t *row = (const int64_t *)(const void *)rows->data;
    size_t done = 0;
    for (; count - done >= ROWS_PER_INSERT; done += ROWS_PER_INSERT) {
        for (size_t i = 0; i < ROWS_PER_INSERT; i++, row += stride)
            bind_row(queue, table, queue->insert_many[table], i, row,
                     done ? row - ROWS_PER_INSERT * stride : NULL);
        sql_execute(queue->sql, queue->insert_many[table], NULL, 0);
    }
    for (; done < count; done++, row += stride) {
        bind_row(queue, table, queue->insert_one[table], 0, row, NULL);
        sql_execute(queue->sql, queue->insert_one[table], NULL, 0);
    }
    rows->size = 0;
}

static void insert_batch(void *context)
{
    struct sample_queue *queue = context;
    /* So a file that is cut short has the shapes of the samples that it keeps. */
    insert_rows(queue, SAMPLE_SHAPES);
    insert_rows(queue, SAMPLE_VALUES);
    queue->inserting.fields.size = queue->inserting.count = 0;
}

static void hand_over(struct sample_queue *queue)
{
    worker_wait(&queue->worker);
    struct sample_batch empty = queue->inserting;
    queue->inserting = queue->filling;
    queue->filling = empty;
    worker_give(&queue->worker, insert_batch, queue);
}

static struct slice row_of(const struct sample_queue *queue, const struct queued_sample *sample,
                           enum sample_table table)
{
    return (struct slice){(const char *)&sample->rows[table], row_size(queue, table)};
}

static int64_t refer_to_shape(struct sample_queue *queue, struct slice shape)
{
    if (queue->shapes.count == MAX_RECENT_SHAPES) {
        queue->forgotten_shapes += queue->shapes.count;
        table_clear(&queue->shapes);
    }
    uint32_t known = queue->shapes.count;
    uint32_t index = table_intern(&queue->shapes, shape);
    if (index == known)
        buffer_add(&queue->filling.rows[SAMPLE_SHAPES], shape);
    return queue->forgotten_shapes + index + 1;
}

void sample_queue_add(struct sample_queue *queue, struct queued_sample *sample, struct slice fields)
{
    struct sample_batch *batch = &queue->filling;
    if (batch->count == SAMPLES_PER_BATCH)
        hand_over(queue);
    set_number(queue, sample, COLUMN_SHAPE,
               known_if(true, refer_to_shape(queue, row_of(queue, sample, SAMPLE_SHAPES))));
    set_number(queue, sample, COLUMN_FIELDS, known_if(fields.size, (int64_t)batch->fields.size));
    if (fields.size) {
        buffer_add(&batch->fields, fields);
        buffer_add_char(&batch->fields, '\0');
    }
    buffer_add(&batch->rows[SAMPLE_VALUES], row_of(queue, sample, SAMPLE_VALUES));
    batch->count++;
}

void sample_queue_flush(struct sample_queue *queue)
{
    hand_over(queue);
    worker_wait(&queue->worker);
}
