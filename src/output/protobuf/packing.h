/* Packs a message of protobuf-c's. Messages of one type that follow each other read as one. */
#ifndef OUTPUT_PROTOBUF_PACKING_H
#define OUTPUT_PROTOBUF_PACKING_H

#include <endian.h>
#include <protobuf-c/protobuf-c.h>

#include "util/buffer.h"

static inline void add_packed(struct buffer *out, const ProtobufCMessage *message)
{
    char *room = buffer_room(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, (uint8_t *)room);
}

/* The wire format, for lists that are too long to be handed to protobuf-c. */
static inline size_t varint_size(uint64_t number)
{
    return (size_t)(70 - __builtin_clzll(number | 1)) / 7;
}

static inline void add_list_head(struct buffer *out, unsigned field, uint64_t size)
{
    const unsigned has_length = 2;
    add_varint(out, field << 3 | has_length);
    add_varint(out, size);
}

static inline void add_double(struct buffer *out, double number)
{
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits = htole64(bits);
    buffer_add(out, (struct slice){(const char *)&bits, sizeof bits});
}

#endif
