/* Writes Thrift's compact encoding, as far as Parquet's metadata needs it. */
#ifndef OUTPUT_TABLE_PARQUET_THRIFT_H
#define OUTPUT_TABLE_PARQUET_THRIFT_H

#include "util/buffer.h"

enum thrift_type {
    THRIFT_I32 = 5,
    THRIFT_I64 = 6,
    THRIFT_BINARY = 8,
    THRIFT_LIST = 9,
    THRIFT_STRUCT = 12,
};

/* For the field number of a list's item, and of the outermost struct. */
enum {
    THRIFT_ITEM = 0
};

/* A struct that is being written. Its field numbers must rise, by at most 15 at a time. */
struct thrift {
    struct buffer *out;
    int last_field;
};

void thrift_i32(struct thrift *parent, int field, size_t value);
void thrift_i64(struct thrift *parent, int field, uint64_t value);
void thrift_text(struct thrift *parent, int field, struct slice text);

/* Its items follow. */
void thrift_list(struct thrift *parent, int field, enum thrift_type type, size_t count);

struct thrift thrift_begin(struct thrift *parent, int field);
void thrift_end(struct thrift *self);

#endif
