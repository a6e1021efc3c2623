#include "output/table/parquet/thrift.h"

static void begin_field(struct thrift *parent, int field, enum thrift_type type)
{
    if (field == THRIFT_ITEM)
        return;
    buffer_add_char(parent->out, (char)((field - parent->last_field) << 4 | (int)type));
    parent->last_field = field;
}

/* None of ours is negative, so its zigzag form is twice the number. */
static void add_integer(struct thrift *parent, int field, enum thrift_type type, uint64_t value)
{
    begin_field(parent, field, type);
    add_varint(parent->out, 2 * value);
}

void thrift_i32(struct thrift *parent, int field, size_t value)
{
    add_integer(parent, field, THRIFT_I32, value);
}

void thrift_i64(struct thrift *parent, int field, uint64_t value)
{
    add_integer(parent, field, THRIFT_I64, value);
}

void thrift_text(struct thrift *parent, int field, struct slice text)
{
    begin_field(parent, field, THRIFT_BINARY);
    add_varint(parent->out, text.size);
    buffer_add(parent->out, text);
}

void thrift_list(struct thrift *parent, int field, enum thrift_type type, size_t count)
{
    enum {
        COUNT_FOLLOWS = 15
    };
    begin_field(parent, field, THRIFT_LIST);
    buffer_add_char(parent->out,
                    (char)((count < COUNT_FOLLOWS ? count : COUNT_FOLLOWS) << 4 | type));
    if (count >= COUNT_FOLLOWS)
        add_varint(parent->out, count);
}

struct thrift thrift_begin(struct thrift *parent, int field)
{
    begin_field(parent, field, THRIFT_STRUCT);
    return (struct thrift){parent->out, 0};
}

void thrift_end(struct thrift *self)
{
    buffer_add_char(self->out, 0);
}
