/* A Parquet file: its row groups and its footer. The field numbers are those of parquet.thrift. */
#include <stdlib.h>

#include "output/table/parquet/chunk.h"
#include "output/table/parquet/thrift.h"
#include "util/worker.h"

#define MAGIC SLICE("PAR1")

enum {
    GROUP_ROW_LIMIT = 1 << 20,
    GROUP_SIZE_LIMIT = 8 << 20, /* Compressed. It is all in memory. */
    GROUP_NAME_LIMIT = 1 << 20, /* For a dictionary, whose codes have three bytes at most. */
    BATCH_ROWS = 1024,
    COMPRESSION_ZSTD = 6,
    NONE = -1,
};

enum repetition {
    REQUIRED,
    OPTIONAL,
    REPEATED,
};

enum {
    TYPE_BOOLEAN = 0,
    TYPE_INT32 = 1,
    TYPE_INT64 = 2,
    TYPE_BYTES = 6,
    MEANS_UTF8 = 0,
    MEANS_LIST = 3,
    MEANS_UINT64 = 14,
};

static const struct stored_type {
    int physical;
    int meaning;
} stored_types[] = {
    [CELL_BOOL] = {TYPE_BOOLEAN, NONE},          [CELL_INT32] = {TYPE_INT32, NONE},
    [CELL_INT64] = {TYPE_INT64, NONE},           [CELL_ADDRESS] = {TYPE_INT64, MEANS_UINT64},
    [CELL_NAME] = {TYPE_BYTES, MEANS_UTF8},      [CELL_TEXT] = {TYPE_BYTES, MEANS_UTF8},
    [CELL_FUNCTIONS] = {TYPE_BYTES, MEANS_UTF8}, [CELL_SOURCES] = {TYPE_BYTES, MEANS_UTF8},
};

/* Rows wait here, and go into the chunks while the next batch fills. */
struct row_batch {
    struct cell *cells; /* Row by row. */
    size_t count;
    struct arena texts;
};

struct parquet {
    struct table_layout layout;
    struct row_batch filling, encoding;
    struct worker worker;
    struct destination *out;
    uint64_t offset;
    struct column_chunk *chunks;
    struct page_maker maker;
    struct buffer dictionary;
    size_t group_rows;

    uint64_t rows;
    struct buffer groups; /* Their descriptions, for the footer. */
    size_t group_count;
};

static void put(struct parquet *parquet, struct slice bytes)
{
    destination_write(parquet->out, bytes);
    parquet->offset += bytes.size;
}

static void *create(struct table_layout layout, struct destination *out, bool may_use_threads)
{
    struct parquet *parquet = must_malloc(sizeof *parquet);
    *parquet =
        (struct parquet){.layout = layout,
                         .out = out,
                         .chunks = must_calloc(layout.column_count, sizeof(struct column_chunk)),
                         .maker = {.store = layout.store}};
    for (size_t i = 0; i < layout.column_count; i++)
        parquet->chunks[i].type = layout.columns[i].type;
    parquet->filling.cells = must_calloc(BATCH_ROWS * layout.column_count, sizeof(struct cell));
    parquet->encoding.cells = must_calloc(BATCH_ROWS * layout.column_count, sizeof(struct cell));
    if (may_use_threads)
        worker_start(&parquet->worker);
    put(parquet, MAGIC);
    return parquet;
}

static void destroy(void *table)
{
    struct parquet *parquet = table;
    worker_deinit(&parquet->worker);
    free(parquet->filling.cells);
    free(parquet->encoding.cells);
    arena_deinit(&parquet->filling.texts);
    arena_deinit(&parquet->encoding.texts);
    for (size_t i = 0; i < parquet->layout.column_count; i++)
        chunk_deinit(&parquet->chunks[i]);
    free(parquet->chunks);
    page_maker_deinit(&parquet->maker);
    buffer_deinit(&parquet->dictionary);
    buffer_deinit(&parquet->groups);
    free(parquet);
}

static void describe_chunk(struct thrift *group, const char *name, const struct column_chunk *chunk,
                           uint64_t offset, size_t dictionary_size)
{
    struct thrift column = thrift_begin(group, THRIFT_ITEM);
    thrift_i64(&column, 2, offset);
    struct thrift facts = thrift_begin(&column, 3);
    thrift_i32(&facts, 1, (size_t)stored_types[chunk->type].physical);
    thrift_list(&facts, 2, THRIFT_I32, dictionary_size ? 3 : 2);
    thrift_i32(&facts, THRIFT_ITEM, ENCODING_PLAIN);
    thrift_i32(&facts, THRIFT_ITEM, ENCODING_RLE);
    if (dictionary_size)
        thrift_i32(&facts, THRIFT_ITEM, ENCODING_DICTIONARY);
    thrift_list(&facts, 3, THRIFT_BINARY, is_list_type(chunk->type) ? 3 : 1);
    thrift_text(&facts, THRIFT_ITEM, slice_of(name));
    if (is_list_type(chunk->type)) {
        thrift_text(&facts, THRIFT_ITEM, SLICE("list"));
        thrift_text(&facts, THRIFT_ITEM, SLICE("element"));
    }
    thrift_i32(&facts, 4, COMPRESSION_ZSTD);
    thrift_i64(&facts, 5, chunk->value_count);
    thrift_i64(&facts, 6, chunk->plain_size);
    thrift_i64(&facts, 7, dictionary_size + chunk->pages.size);
    thrift_i64(&facts, 9, offset + dictionary_size);
    if (dictionary_size)
        thrift_i64(&facts, 11, offset);
    thrift_end(&facts);
    thrift_end(&column);
}

static void write_group(struct parquet *parquet)
{
    struct thrift group = {&parquet->groups, 0};
    thrift_list(&group, 1, THRIFT_STRUCT, parquet->layout.column_count);
    uint64_t plain_size = 0;
    for (size_t i = 0; i < parquet->layout.column_count; i++) {
        struct column_chunk *chunk = &parquet->chunks[i];
        chunk_finish(chunk, &parquet->maker, &parquet->dictionary);
        describe_chunk(&group, parquet->layout.columns[i].name, chunk, parquet->offset,
                       parquet->dictionary.size);
        put(parquet, buffer_slice(&parquet->dictionary));
        put(parquet, buffer_slice(&chunk->pages));
        plain_size += chunk->plain_size;
        chunk_reset(chunk);
    }
    thrift_i64(&group, 2, plain_size);
    thrift_i64(&group, 3, parquet->group_rows);
    thrift_end(&group);
    parquet->rows += parquet->group_rows;
    parquet->group_rows = 0;
    parquet->group_count++;
}

static bool is_group_full(const struct parquet *parquet)
{
    size_t size = 0;
    for (size_t i = 0; i < parquet->layout.column_count; i++) {
        size += parquet->chunks[i].pages.size;
        if (parquet->chunks[i].name_count >= GROUP_NAME_LIMIT)
            return true;
    }
    return size >= GROUP_SIZE_LIMIT || parquet->group_rows >= GROUP_ROW_LIMIT;
}

static void encode_batch(void *context)
{
    struct parquet *parquet = context;
    struct row_batch *batch = &parquet->encoding;
    size_t width = parquet->layout.column_count;
    for (size_t i = 0; i < width; i++)
        chunk_add(&parquet->chunks[i], batch->cells + i, width, batch->count, &parquet->maker);
    parquet->group_rows += batch->count;
    batch->count = 0;
    arena_reset(&batch->texts);
}

/* The end of a group reads the store, which only this thread may do. */
static void hand_over(struct parquet *parquet)
{
    worker_wait(&parquet->worker);
    if (is_group_full(parquet))
        write_group(parquet);
    struct row_batch empty = parquet->encoding;
    parquet->encoding = parquet->filling;
    parquet->filling = empty;
    worker_give(&parquet->worker, encode_batch, parquet);
}

static void add_row(void *table, const struct cell *cells)
{
    struct parquet *parquet = table;
    struct row_batch *batch = &parquet->filling;
    size_t width = parquet->layout.column_count;
    struct cell *kept = memcpy(batch->cells + batch->count * width, cells, width * sizeof *cells);
    for (size_t i = 0; i < width; i++)
        if (parquet->layout.columns[i].type == CELL_TEXT && kept[i].is_known)
            kept[i].data = arena_copy(&batch->texts, cell_text(&kept[i])).data;
    if (++batch->count == BATCH_ROWS)
        hand_over(parquet);
}

/* One with children has no physical type. */
static void describe_element(struct thrift *file, const char *name, int repetition,
                             struct stored_type type, size_t child_count)
{
    struct thrift element = thrift_begin(file, THRIFT_ITEM);
    if (!child_count)
        thrift_i32(&element, 1, (size_t)type.physical);
    if (repetition != NONE)
        thrift_i32(&element, 3, (size_t)repetition);
    thrift_text(&element, 4, slice_of(name));
    if (child_count)
        thrift_i32(&element, 5, child_count);
    if (type.meaning != NONE)
        thrift_i32(&element, 6, (size_t)type.meaning);
    thrift_end(&element);
}

static void describe_schema(struct thrift *file, struct table_layout layout)
{
    const struct stored_type group = {NONE, NONE};
    size_t count = 1;
    for (size_t i = 0; i < layout.column_count; i++)
        count += is_list_type(layout.columns[i].type) ? 3 : 1;
    thrift_list(file, 2, THRIFT_STRUCT, count);
    describe_element(file, "schema", NONE, group, layout.column_count);
    for (const struct column *column = layout.columns;
         column < layout.columns + layout.column_count; column++) {
        if (!is_list_type(column->type)) {
            describe_element(file, column->name, OPTIONAL, stored_types[column->type], 0);
            continue;
        }
        describe_element(file, column->name, REQUIRED, (struct stored_type){NONE, MEANS_LIST}, 1);
        describe_element(file, "list", REPEATED, group, 1);
        describe_element(file, "element", REQUIRED, stored_types[column->type], 0);
    }
}

static void finish(void *table, struct slice verdict)
{
    struct parquet *parquet = table;
    hand_over(parquet);
    worker_wait(&parquet->worker);
    if (parquet->group_rows)
        write_group(parquet);

    struct buffer footer = {0};
    struct thrift file = {&footer, 0};
    thrift_i32(&file, 1, 1);
    describe_schema(&file, parquet->layout);
    thrift_i64(&file, 3, parquet->rows);
    thrift_list(&file, 4, THRIFT_STRUCT, parquet->group_count);
    buffer_add(&footer, buffer_slice(&parquet->groups));
    thrift_list(&file, 5, THRIFT_STRUCT, 1);
    struct thrift pair = thrift_begin(&file, THRIFT_ITEM);
    thrift_text(&pair, 1, SLICE("syscollapse.health"));
    thrift_text(&pair, 2, verdict);
    thrift_end(&pair);
    thrift_text(&file, 6, SLICE("syscollapse version " SYSCOLLAPSE_VERSION));
    thrift_end(&file);

    uint32_t size = (uint32_t)footer.size;
    put(parquet, buffer_slice(&footer));
    put(parquet, KEY_OF(size));
    put(parquet, MAGIC);
    buffer_deinit(&footer);
}

const struct table_format parquet_format = {".parquet", create, add_row, finish, destroy};
