/* Packs a message of protobuf-c's. Messages of one type that follow each other read as one. */
#ifndef OUTPUT_PROTOBUF_PACKING_H
#define OUTPUT_PROTOBUF_PACKING_H

#include <protobuf-c/protobuf-c.h>

#include "util/buffer.h"

static inline void add_packed(struct buffer *out, const ProtobufCMessage *message)
{
    char *room = buffer_room(out, protobuf_c_message_get_packed_size(message));
    out->size += protobuf_c_message_pack(message, (uint8_t *)room);
}

#endif
