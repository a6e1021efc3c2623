#include "output/hdf5/pandas_store.h"

#include <errno.h>
#include <hdf5.h>
#include <stdlib.h>

#include "util/compress.h"
#include "util/worker.h"

enum {
    CHUNK_SIZE = 128 << 10,
    DEFLATE_LEVEL = 1,
    PACKER_COUNT = 2,
};

struct dataset {
    hid_t id;
    size_t chunk_rows;
    char *chunk; /* NULL unless rows wait in it. */
    size_t waiting_rows;
    hsize_t written_rows;
};

/* Shuffles and deflates one chunk, as the library's two filters would in three times as long. */
struct packer {
    struct worker worker;
    struct buffer rows, shuffled;
    size_t row_size;
    struct compressor compressor;
    struct slice packed; /* Empty unless it waits to be written. */
    hid_t dataset;
    hsize_t first_row;
};

struct pandas_store {
    const struct spool *spool;
    hid_t file;
    int failure; /* An errno, or 0. */
    struct dataset *datasets;
    struct buffer text;
    struct packer packers[PACKER_COUNT];
    size_t turn;
};

/* After one failure, the calls that get its result fail too. */
static hid_t check(struct pandas_store *store, hid_t result)
{
    if (result < 0 && !store->failure)
        store->failure = errno ? errno : EIO;
    return result;
}

static hid_t text_type(size_t size, H5T_cset_t characters)
{
    hid_t type = H5Tcopy(H5T_C_S1);
    H5Tset_size(type, size ? size : 1);
    H5Tset_strpad(type, H5T_STR_NULLPAD);
    H5Tset_cset(type, characters);
    return type;
}

static void set_attribute(struct pandas_store *store, hid_t owner, const char *name,
                          struct slice value, H5T_cset_t characters)
{
    hid_t type = text_type(value.size, characters);
    hid_t space = H5Screate(H5S_SCALAR);
    hid_t attribute = check(store, H5Acreate2(owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT));
    check(store, H5Awrite(attribute, type, value.data));
    H5Aclose(attribute);
    H5Sclose(space);
    H5Tclose(type);
}

static void set_text(struct pandas_store *store, hid_t owner, const char *name, const char *value)
{
    set_attribute(store, owner, name, slice_of(value), H5T_CSET_UTF8);
}

/* PyTables unpickles each ASCII attribute. This takes the pickle out of `text`. */
static void set_pickle(struct pandas_store *store, hid_t owner, const char *name)
{
    set_attribute(store, owner, name, buffer_slice(&store->text), H5T_CSET_ASCII);
    store->text.size = 0;
}

static void set_column_list(struct pandas_store *store, hid_t group, const char *name,
                            const struct spooled_table *table, bool is_axis)
{
    buffer_add(&store->text, is_axis ? SLICE("(l(I1\n(l") : SLICE("(l"));
    for (size_t i = 1; i < table->column_count; i++)
        if (table->columns[i].size)
            buffer_printf(&store->text, "V%s\na", table->columns[i].name.data);
    buffer_add(&store->text, is_axis ? SLICE("ta.") : SLICE("."));
    set_pickle(store, group, name);
}

static void describe_frame(struct pandas_store *store, hid_t group,
                           const struct spooled_table *table)
{
    set_text(store, group, "pandas_type", "frame_table");
    set_text(store, group, "table_type", "appendable_frame");
    set_text(store, group, "pandas_version", "0.15.2");
    set_text(store, group, "encoding", "UTF-8");
    set_text(store, group, "errors", "replace");
    /* By default the text "nan" would stand for a missing value. */
    set_text(store, group, "nan_rep", "\xef\xb7\x90");
    buffer_add(&store->text, SLICE("(l(I0\nVindex\nta."));
    set_pickle(store, group, "index_cols");
    set_column_list(store, group, "values_cols", table, false);
    set_column_list(store, group, "data_columns", table, false);
    set_column_list(store, group, "non_index_axes", table, true);
}

static void describe_column(struct pandas_store *store, hid_t dataset,
                            const struct spooled_column *column)
{
    static const char *const type_names[] = {[VALUE_INT32] = "int",
                                             [VALUE_INT64] = "int",
                                             [VALUE_UINT64] = "uint",
                                             [VALUE_SECONDS] = "float",
                                             [VALUE_TEXT] = "bytes"};
    struct buffer name = {0};
    buffer_printf(&name, "%s_kind", column->name.data);
    buffer_printf(&store->text, "(lV%s\na.", column->name.data);
    set_pickle(store, dataset, buffer_string(&name));
    name.size = 0;
    buffer_printf(&name, "%s_dtype", column->name.data);
    buffer_printf(&store->text, "%s%zu", type_names[column->kind], 8 * column->size);
    set_text(store, dataset, buffer_string(&name), buffer_string(&store->text));
    store->text.size = 0;
    buffer_deinit(&name);
}

static hid_t row_type(struct pandas_store *store, const struct spooled_table *table)
{
    hid_t row = H5Tcreate(H5T_COMPOUND, table->row_size);
    for (const struct spooled_column *column = table->columns;
         column < table->columns + table->column_count; column++) {
        if (!column->size)
            continue;
        hid_t type = column->kind == VALUE_TEXT      ? text_type(column->size, H5T_CSET_ASCII)
                     : column->kind == VALUE_SECONDS ? H5Tcopy(H5T_IEEE_F64LE)
                     : column->kind == VALUE_UINT64  ? H5Tcopy(H5T_STD_U64LE)
                     : column->kind == VALUE_INT64   ? H5Tcopy(H5T_STD_I64LE)
                                                     : H5Tcopy(H5T_STD_I32LE);
        check(store, H5Tinsert(row, column->name.data, column->offset, type));
        H5Tclose(type);
    }
    return row;
}

static struct dataset create_table(struct pandas_store *store, const struct spooled_table *table)
{
    hid_t group = check(
        store, H5Gcreate2(store->file, table->name.data, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    describe_frame(store, group, table);

    hsize_t chunk_rows = CHUNK_SIZE / table->row_size + 1;
    hid_t settings = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(settings, 1, &chunk_rows);
    H5Pset_shuffle(settings);
    H5Pset_deflate(settings, DEFLATE_LEVEL);
    hid_t space = H5Screate_simple(1, &(hsize_t){table->row_count}, &(hsize_t){H5S_UNLIMITED});
    hid_t type = row_type(store, table);
    hid_t id =
        check(store, H5Dcreate2(group, "table", type, space, H5P_DEFAULT, settings, H5P_DEFAULT));
    H5Tclose(type);
    H5Sclose(space);
    H5Pclose(settings);
    H5Gclose(group);

    set_text(store, id, "index_kind",
             table->columns[0].kind == VALUE_SECONDS ? "float" : "integer");
    for (size_t i = 1; i < table->column_count; i++)
        if (table->columns[i].size)
            describe_column(store, id, &table->columns[i]);
    return (struct dataset){.id = id, .chunk_rows = (size_t)chunk_rows};
}

static void pack(void *context)
{
    struct packer *packer = context;
    size_t row_size = packer->row_size;
    size_t rows = packer->rows.size / row_size;
    char *restrict to = buffer_room(&packer->shuffled, packer->rows.size);
    const char *restrict from = packer->rows.data;
    for (size_t byte = 0; byte < row_size; byte++)
        for (size_t row = 0; row < rows; row++)
            to[byte * rows + row] = from[row * row_size + byte];
    packer->packed =
        compress_block(&packer->compressor, CODEC_ZLIB, (struct slice){to, packer->rows.size});
}

static void empty_packer(struct pandas_store *store, struct packer *packer)
{
    worker_wait(&packer->worker);
    if (packer->packed.size && !store->failure)
        check(store, H5Dwrite_chunk(packer->dataset, H5P_DEFAULT, 0, &packer->first_row,
                                    packer->packed.size, packer->packed.data));
    packer->packed.size = 0;
}

static void write_chunk(struct pandas_store *store, size_t index)
{
    struct dataset *dataset = &store->datasets[index];
    struct packer *packer = &store->packers[store->turn++ % PACKER_COUNT];
    empty_packer(store, packer);
    packer->row_size = store->spool->tables[index].row_size;
    packer->dataset = dataset->id;
    packer->first_row = dataset->written_rows;
    size_t used = dataset->waiting_rows * packer->row_size;
    size_t size = dataset->chunk_rows * packer->row_size;
    memset(dataset->chunk + used, 0, size - used);
    buffer_set(&packer->rows, (struct slice){dataset->chunk, size});
    worker_give(&packer->worker, pack, packer);
    dataset->written_rows += dataset->waiting_rows;
    dataset->waiting_rows = 0;
}

static char *room_for_row(void *context, size_t index)
{
    struct pandas_store *store = context;
    struct dataset *dataset = &store->datasets[index];
    size_t row_size = store->spool->tables[index].row_size;
    if (!dataset->chunk)
        dataset->chunk = must_calloc(dataset->chunk_rows, row_size);
    if (dataset->waiting_rows == dataset->chunk_rows)
        write_chunk(store, index);
    return dataset->chunk + dataset->waiting_rows++ * row_size;
}

static bool write_rows(struct pandas_store *store, struct spool *spool, bool may_use_threads,
                       struct error *error)
{
    for (size_t i = 0; i < PACKER_COUNT && may_use_threads; i++)
        worker_start(&store->packers[i].worker);
    bool ok = spool_replay(spool, (struct row_taker){room_for_row, store}, error);
    for (size_t i = 0; i < spool->table_count; i++)
        if (store->datasets[i].waiting_rows)
            write_chunk(store, i);
    for (struct packer *packer = store->packers; packer < store->packers + PACKER_COUNT; packer++) {
        empty_packer(store, packer);
        worker_deinit(&packer->worker);
        buffer_deinit(&packer->rows);
        buffer_deinit(&packer->shuffled);
        compressor_deinit(&packer->compressor);
    }
    return ok;
}

bool write_pandas_store(const char *path, struct spool *spool, struct slice verdict,
                        bool may_use_threads, struct error *error)
{
    if (!spool_settle(spool, error))
        return false;
    /* At exit, the library would crash on a file that it had failed to close. */
    H5dont_atexit();
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    struct pandas_store store = {
        .spool = spool, .datasets = must_calloc(spool->table_count, sizeof(struct dataset))};
    errno = 0;
    store.file = check(&store, H5Fcreate(path, H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
    set_attribute(&store, store.file, "syscollapse_health", verdict, H5T_CSET_UTF8);
    for (size_t i = 0; i < spool->table_count; i++)
        store.datasets[i] = create_table(&store, &spool->tables[i]);

    bool ok = write_rows(&store, spool, may_use_threads, error);
    for (size_t i = 0; i < spool->table_count; i++) {
        check(&store, H5Dclose(store.datasets[i].id));
        free(store.datasets[i].chunk);
    }
    check(&store, H5Fclose(store.file));

    free(store.datasets);
    buffer_deinit(&store.text);
    return ok && (!store.failure || fail(error, "%s", strerror(store.failure)));
}
