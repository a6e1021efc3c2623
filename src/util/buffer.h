/* A growing run of bytes. A zeroed one is empty and ready; growth moves `data`. */
#ifndef UTIL_BUFFER_H
#define UTIL_BUFFER_H

#include <stdint.h>

#include "util/memory.h"
#include "util/slice.h"

struct buffer {
    char *data;
    size_t size;
    size_t capacity;
};

void buffer_deinit(struct buffer *buffer);

/* Room for `count` more bytes. The caller fills it and raises `size`. */
static inline char *buffer_room(struct buffer *buffer, size_t count)
{
    RESERVE(buffer->data, buffer->capacity, buffer->size + count + 1);
    return buffer->data + buffer->size;
}

static inline void buffer_add(struct buffer *buffer, struct slice bytes)
{
    memcpy(buffer_room(buffer, bytes.size), bytes.data, bytes.size);
    buffer->size += bytes.size;
}

static inline void buffer_add_char(struct buffer *buffer, char c)
{
    *buffer_room(buffer, 1) = c;
    buffer->size++;
}

/* Replaces the contents. `bytes` must lie outside the buffer. */
static inline void buffer_set(struct buffer *buffer, struct slice bytes)
{
    buffer->size = 0;
    buffer_add(buffer, bytes);
}

static inline struct slice buffer_slice(const struct buffer *buffer)
{
    return (struct slice){buffer->data ? buffer->data : "", buffer->size};
}

/* Seven bits to a byte, the lowest first, as in Thrift and protobuf. */
static inline void add_varint(struct buffer *buffer, uint64_t value)
{
    char *next = buffer_room(buffer, (64 + 6) / 7);
    for (; value >= 0x80; value >>= 7)
        *next++ = (char)(value | 0x80);
    *next++ = (char)value;
    buffer->size = (size_t)(next - buffer->data);
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value);
void buffer_add_signed(struct buffer *buffer, int64_t value);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Removes the first `count` bytes, which must exist. */
void buffer_drop_front(struct buffer *buffer, size_t count);

/* The contents with a NUL after them, valid until the buffer changes. */
const char *buffer_string(struct buffer *buffer);

#endif
