/*
 * One column of a row group, as version 1 pages compressed with zstd. Names go through a
 * dictionary, and all else is plain. A column is optional, or else a required list of required
 * items, so no level is above 1.
 */
#ifndef OUTPUT_TABLE_PARQUET_CHUNK_H
#define OUTPUT_TABLE_PARQUET_CHUNK_H

#include "output/table/cell.h"
#include "util/compress.h"

/* From parquet.thrift. */
enum encoding {
    ENCODING_PLAIN = 0,
    ENCODING_RLE = 3,
    ENCODING_DICTIONARY = 8,
};

struct bits {
    struct buffer bytes;
    size_t count;
};

/* What the chunks of a file share. A zeroed one with a store is ready. */
struct page_maker {
    const struct store *store;
    struct compressor compressor;
    struct buffer contents;
};

/* A zeroed one with a type is empty. */
struct column_chunk {
    enum cell_type type;

    /* The page that is being filled. */
    struct bits repetitions, definitions, booleans;
    struct buffer values;

    struct buffer pages;
    uint64_t value_count; /* With the missing ones. */
    uint64_t plain_size;  /* Of the pages, were they not compressed. */

    string_id *names; /* The dictionary. */
    size_t name_count;
    size_t name_capacity;
    uint32_t *codes; /* By string id: its place in `names`, plus 1; or 0. */
    size_t code_capacity;
};

static inline bool is_list_type(enum cell_type type)
{
    return type == CELL_FUNCTIONS || type == CELL_SOURCES;
}

static inline bool has_dictionary(enum cell_type type)
{
    return type == CELL_NAME || is_list_type(type);
}

void chunk_deinit(struct column_chunk *chunk);
void page_maker_deinit(struct page_maker *maker);

/* Adds `count` cells that lie `stride` apart. It does not read the store. */
void chunk_add(struct column_chunk *chunk, const struct cell *cells, size_t stride, size_t count,
               struct page_maker *maker);

/* Ends the last page, and puts the dictionary's page, if there is one, into `dictionary`. */
void chunk_finish(struct column_chunk *chunk, struct page_maker *maker, struct buffer *dictionary);

/* Makes it empty for the next row group. */
void chunk_reset(struct column_chunk *chunk);

#endif
