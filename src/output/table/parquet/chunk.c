#include "output/table/parquet/chunk.h"

#include <stdlib.h>

#include "output/table/parquet/thrift.h"
#include "util/utf8.h"

enum {
    PAGE_SIZE_LIMIT = 128 << 10,
    PAGE_VALUE_LIMIT = 64 << 10,
    DATA_PAGE = 0,
    DICTIONARY_PAGE = 2,
};

void chunk_deinit(struct column_chunk *chunk)
{
    buffer_deinit(&chunk->repetitions.bytes);
    buffer_deinit(&chunk->definitions.bytes);
    buffer_deinit(&chunk->booleans.bytes);
    buffer_deinit(&chunk->values);
    buffer_deinit(&chunk->pages);
    free(chunk->names);
    free(chunk->codes);
}

void page_maker_deinit(struct page_maker *maker)
{
    compressor_deinit(&maker->compressor);
    buffer_deinit(&maker->contents);
}

static inline void add_bit(struct bits *bits, bool bit)
{
    if (bits->count % 8 == 0)
        buffer_add_char(&bits->bytes, 0);
    ((uint8_t *)bits->bytes.data)[bits->count / 8] |= (uint8_t)(bit << bits->count % 8);
    bits->count++;
}

static void add_ones(struct bits *bits, size_t count)
{
    for (; count && bits->count % 8; count--)
        add_bit(bits, true);
    for (; count >= 8; count -= 8, bits->count += 8)
        buffer_add_char(&bits->bytes, (char)UINT8_MAX);
    for (; count; count--)
        add_bit(bits, true);
}

static inline void add_word(struct buffer *out, uint32_t word)
{
    buffer_add(out, KEY_OF(word));
}

static inline uint32_t code_of(struct column_chunk *chunk, string_id id)
{
    RESERVE_ZEROED(chunk->codes, chunk->code_capacity, (size_t)id + 1);
    if (!chunk->codes[id]) {
        RESERVE(chunk->names, chunk->name_capacity, chunk->name_count + 1);
        chunk->names[chunk->name_count++] = id;
        chunk->codes[id] = (uint32_t)chunk->name_count;
    }
    return chunk->codes[id] - 1;
}

static void add_list(struct column_chunk *chunk, const struct cell *cell)
{
    size_t count = (size_t)cell->integer;
    add_bit(&chunk->repetitions, false);
    add_bit(&chunk->definitions, count);
    add_ones(&chunk->repetitions, count - (count > 0));
    add_ones(&chunk->definitions, count - (count > 0));
    char *room = buffer_room(&chunk->values, count * sizeof(uint32_t));
    chunk->values.size += count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++) {
        uint32_t code = code_of(chunk, cell_item(cell, chunk->type, i));
        memcpy(room + i * sizeof code, &code, sizeof code);
    }
}

static void add_value(struct column_chunk *chunk, const struct cell *cell)
{
    if (chunk->type == CELL_NAME) {
        add_word(&chunk->values, code_of(chunk, (string_id)cell->integer));
    } else if (chunk->type == CELL_INT32) {
        add_word(&chunk->values, (uint32_t)cell->integer);
    } else if (chunk->type == CELL_BOOL) {
        add_bit(&chunk->booleans, cell->integer);
    } else if (chunk->type == CELL_TEXT) {
        add_word(&chunk->values, (uint32_t)cell->integer);
        buffer_add(&chunk->values, cell_text(cell));
    } else {
        buffer_add(&chunk->values, KEY_OF(cell->integer));
    }
}

/* Levels and codes are one bit-packed run each: zstd finds more repeats than RLE would. */
static void begin_packed_run(struct buffer *out, size_t group_count)
{
    add_varint(out, 2 * group_count + 1);
}

static void move_bits(struct buffer *out, struct bits *bits)
{
    buffer_add(out, buffer_slice(&bits->bytes));
    bits->bytes.size = bits->count = 0;
}

static void move_levels(struct buffer *out, struct bits *levels)
{
    size_t start = out->size;
    add_word(out, 0);
    begin_packed_run(out, levels->bytes.size);
    move_bits(out, levels);
    uint32_t size = (uint32_t)(out->size - start - sizeof size);
    memcpy(out->data + start, &size, sizeof size);
}

/* Whole bytes for each code, since zstd cannot see repeats that are shifted by bits. */
static void add_codes(struct buffer *out, struct column_chunk *chunk)
{
    const size_t group_size = 8 * sizeof(uint32_t);
    while (chunk->values.size == 0 || chunk->values.size % group_size)
        add_word(&chunk->values, 0);
    size_t count = chunk->values.size / sizeof(uint32_t);
    size_t width = chunk->name_count <= 1 << 8 ? 1 : chunk->name_count <= 1 << 16 ? 2 : 3;
    buffer_add_char(out, (char)(8 * width));
    begin_packed_run(out, count / 8);
    char *room = buffer_room(out, chunk->values.size);
    out->size += count * width;
    for (size_t i = 0; i < count; i++)
        memcpy(room + i * width, chunk->values.data + i * sizeof(uint32_t), sizeof(uint32_t));
}

static void add_page(struct buffer *out, struct column_chunk *chunk, struct page_maker *maker,
                     int kind, size_t count)
{
    struct slice packed =
        compress_block(&maker->compressor, CODEC_ZSTD, buffer_slice(&maker->contents));
    size_t start = out->size;
    struct thrift header = {out, 0};
    thrift_i32(&header, 1, (size_t)kind);
    thrift_i32(&header, 2, maker->contents.size);
    thrift_i32(&header, 3, packed.size);
    struct thrift details = thrift_begin(&header, kind == DATA_PAGE ? 5 : 7);
    thrift_i32(&details, 1, count);
    thrift_i32(&details, 2,
               kind == DATA_PAGE && has_dictionary(chunk->type) ? ENCODING_DICTIONARY
                                                                : ENCODING_PLAIN);
    if (kind == DATA_PAGE) {
        thrift_i32(&details, 3, ENCODING_RLE);
        thrift_i32(&details, 4, ENCODING_RLE);
    }
    thrift_end(&details);
    thrift_end(&header);
    chunk->plain_size += out->size - start + maker->contents.size;
    buffer_add(out, packed);
    maker->contents.size = 0;
}

static void end_page(struct column_chunk *chunk, struct page_maker *maker)
{
    struct buffer *contents = &maker->contents;
    size_t count = chunk->definitions.count;
    if (is_list_type(chunk->type))
        move_levels(contents, &chunk->repetitions);
    move_levels(contents, &chunk->definitions);
    move_bits(contents, &chunk->booleans);
    if (has_dictionary(chunk->type))
        add_codes(contents, chunk);
    else
        buffer_add(contents, buffer_slice(&chunk->values));
    chunk->values.size = 0;
    chunk->value_count += count;
    add_page(&chunk->pages, chunk, maker, DATA_PAGE, count);
}

void chunk_add(struct column_chunk *chunk, const struct cell *cells, size_t stride, size_t count,
               struct page_maker *maker)
{
    for (size_t i = 0; i < count; i++) {
        const struct cell *cell = &cells[i * stride];
        if (is_list_type(chunk->type)) {
            add_list(chunk, cell);
        } else {
            add_bit(&chunk->definitions, cell->is_known);
            if (cell->is_known)
                add_value(chunk, cell);
        }
        if (chunk->values.size >= PAGE_SIZE_LIMIT || chunk->definitions.count >= PAGE_VALUE_LIMIT)
            end_page(chunk, maker);
    }
}

void chunk_finish(struct column_chunk *chunk, struct page_maker *maker, struct buffer *dictionary)
{
    if (chunk->definitions.count)
        end_page(chunk, maker);
    dictionary->size = 0;
    if (!has_dictionary(chunk->type))
        return;

    /* The codes that pad a page must be in it. */
    if (chunk->name_count == 0)
        code_of(chunk, EMPTY_STRING);
    for (size_t i = 0; i < chunk->name_count; i++) {
        dictionary->size = 0;
        add_valid_utf8(dictionary, store_string(maker->store, chunk->names[i]));
        add_word(&maker->contents, (uint32_t)dictionary->size);
        buffer_add(&maker->contents, buffer_slice(dictionary));
    }
    dictionary->size = 0;
    add_page(dictionary, chunk, maker, DICTIONARY_PAGE, chunk->name_count);
}

void chunk_reset(struct column_chunk *chunk)
{
    while (chunk->name_count)
        chunk->codes[chunk->names[--chunk->name_count]] = 0;
    chunk->pages.size = chunk->value_count = chunk->plain_size = 0;
}
