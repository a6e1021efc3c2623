#include "output/hdf5/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "util/byte_cursor.h"
#include "util/file.h"

enum {
    BLOCK_SIZE = 256 << 10,
    MAX_DIGITS = 20,
};

/* The file has blocks, each after its size. A block has whole rows: a header, then the values. */
struct row_header {
    uint32_t table;
    uint32_t size;
};

static void note_failure(struct spool *spool)
{
    if (!spool->failure.message[0])
        fail(&spool->failure, "its rows wait in a temporary file, in TMPDIR or /tmp: %s",
             strerror(errno ? errno : EIO));
}

static bool check(const struct spool *spool, struct error *error)
{
    return !spool->failure.message[0] || fail(error, "%s", spool->failure.message);
}

bool spool_init(struct spool *spool, struct error *error)
{
    int fd = open_scratch_file();
    *spool = (struct spool){.file = fd < 0 ? NULL : fdopen(fd, "w+")};
    if (!spool->file)
        note_failure(spool);
    return check(spool, error);
}

void spool_deinit(struct spool *spool)
{
    if (spool->file)
        fclose(spool->file);
    for (size_t i = 0; i < spool->table_count; i++)
        free(spool->tables[i].columns);
    free(spool->tables);
    buffer_deinit(&spool->waiting);
    arena_deinit(&spool->names);
}

size_t spool_add_table(struct spool *spool, struct slice name)
{
    if (spool->table_count == MAX_SPOOLED_TABLES)
        return fail(&spool->failure, "the input has over %d events", MAX_SPOOLED_TABLES);
    RESERVE_ZEROED(spool->tables, spool->table_capacity, spool->table_count + 1);
    spool->tables[spool->table_count].name = arena_copy(&spool->names, name);
    return spool->table_count++;
}

size_t spool_add_column(struct spool *spool, size_t table_index, struct slice name)
{
    struct spooled_table *table = &spool->tables[table_index];
    if (table->column_count == MAX_SPOOLED_COLUMNS)
        return fail(&spool->failure, "%s would have over %d columns", table->name.data,
                    MAX_SPOOLED_COLUMNS);
    RESERVE_ZEROED(table->columns, table->column_capacity, table->column_count + 1);
    table->columns[table->column_count].name = arena_copy(&spool->names, name);
    return table->column_count++;
}

void spool_begin_row(struct spool *spool, size_t table)
{
    spool->current = &spool->tables[table];
    spool->row_start = spool->waiting.size;
    buffer_room(&spool->waiting, sizeof(struct row_header));
    spool->waiting.size += sizeof(struct row_header);
}

static size_t size_of_number(enum value_kind kind)
{
    return kind == VALUE_INT64 || kind == VALUE_UINT64 || kind == VALUE_SECONDS ? 8 : 4;
}

void spool_put_number(struct spool *spool, size_t column_index, enum value_kind kind, uint64_t bits)
{
    struct spooled_column *column = &spool->current->columns[column_index];
    bool has_top_bit = bits >> 63;
    column->has_numbers |= kind != VALUE_TEXT;
    column->has_huge_numbers |= has_top_bit && kind == VALUE_UINT64;
    column->has_negatives |= has_top_bit && kind != VALUE_UINT64;
    column->kind = kind > column->kind ? kind : column->kind;

    char *room = buffer_room(&spool->waiting, 2 + sizeof bits);
    room[0] = (char)column_index;
    room[1] = (char)kind;
    memcpy(room + 2, &bits, sizeof bits);
    spool->waiting.size += 2 + size_of_number(kind);
}

void spool_put_text(struct spool *spool, size_t column_index, struct slice text)
{
    struct spooled_column *column = &spool->current->columns[column_index];
    column->width = text.size > column->width ? text.size : column->width;
    spool_put_number(spool, column_index, VALUE_TEXT, text.size);
    buffer_add(&spool->waiting, text);
}

static void write_block(struct spool *spool)
{
    size_t size = spool->waiting.size;
    if (size && !spool->failure.message[0] &&
        (!fwrite(&size, sizeof size, 1, spool->file) ||
         !fwrite(spool->waiting.data, size, 1, spool->file)))
        note_failure(spool);
    spool->waiting.size = 0;
}

void spool_end_row(struct spool *spool)
{
    struct row_header header = {(uint32_t)(spool->current - spool->tables),
                                (uint32_t)(spool->waiting.size - spool->row_start - sizeof header)};
    memcpy(spool->waiting.data + spool->row_start, &header, sizeof header);
    spool->current->row_count++;
    if (spool->waiting.size >= BLOCK_SIZE)
        write_block(spool);
}

/* pandas cannot select by an unsigned column, so one is that only if it must be. */
static void settle_column(struct spooled_column *column)
{
    if (column->kind == VALUE_UINT64 && !column->has_huge_numbers)
        column->kind = VALUE_INT64;
    if (column->has_huge_numbers && column->has_negatives)
        column->kind = VALUE_TEXT;
    size_t least = column->has_numbers ? MAX_DIGITS : 1;
    column->size = column->kind == VALUE_ABSENT ? 0
                   : column->kind != VALUE_TEXT ? size_of_number(column->kind)
                   : column->width > least      ? column->width
                                                : least;
}

bool spool_settle(struct spool *spool, struct error *error)
{
    write_block(spool);
    if (fflush(spool->file) != 0)
        note_failure(spool);
    for (struct spooled_table *table = spool->tables; table < spool->tables + spool->table_count;
         table++) {
        for (size_t i = 0; i < table->column_count; i++) {
            settle_column(&table->columns[i]);
            table->columns[i].offset = table->row_size;
            table->row_size += table->columns[i].size;
        }
    }
    return check(spool, error);
}

static void clear_row(const struct spooled_table *table, char *row)
{
    memset(row, UINT8_MAX, table->row_size);
    for (const struct spooled_column *column = table->columns;
         column < table->columns + table->column_count; column++)
        if (column->kind == VALUE_TEXT)
            memset(row + column->offset, 0, column->size);
}

static void put_digits(char *cell, enum value_kind kind, uint64_t bits)
{
    char digits[MAX_DIGITS + 1];
    int size = kind == VALUE_UINT64 ? snprintf(digits, sizeof digits, "%" PRIu64, bits)
                                    : snprintf(digits, sizeof digits, "%" PRId64, (int64_t)bits);
    memcpy(cell, digits, (size_t)size);
}

static void fill_row(const struct spooled_table *table, struct byte_cursor in, char *row)
{
    clear_row(table, row);
    while (in.rest.size) {
        const struct spooled_column *column = &table->columns[bytes_u8(&in)];
        enum value_kind kind = bytes_u8(&in);
        uint64_t bits =
            size_of_number(kind) == 8 ? bytes_u64(&in) : (uint64_t)(int32_t)bytes_u32(&in);
        char *cell = row + column->offset;
        if (kind == VALUE_TEXT)
            bytes_copy(&in, cell, (size_t)bits);
        else if (column->kind == VALUE_TEXT)
            put_digits(cell, kind, bits);
        else if (column->kind == VALUE_INT32)
            memcpy(cell, &bits, sizeof(int32_t));
        else
            memcpy(cell, &bits, sizeof bits);
    }
}

bool spool_replay(struct spool *spool, struct row_taker taker, struct error *error)
{
    rewind(spool->file);
    for (size_t size; fread(&size, sizeof size, 1, spool->file) &&
                      fread(buffer_room(&spool->waiting, size), size, 1, spool->file);) {
        for (struct byte_cursor in = bytes_of((struct slice){spool->waiting.data, size});
             in.rest.size;) {
            struct row_header header;
            bytes_copy(&in, &header, sizeof header);
            fill_row(&spool->tables[header.table], bytes_of(bytes_take(&in, header.size)),
                     taker.room(taker.context, header.table));
        }
    }
    if (ferror(spool->file))
        note_failure(spool);
    return check(spool, error);
}
