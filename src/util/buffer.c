#include "util/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buffer_deinit(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

void buffer_add_decimal(struct buffer *buffer, uint64_t value)
{
    size_t size = 1;
    for (uint64_t power = 1; power <= value / 10; power *= 10)
        size++;
    /* In place and in pairs, since a copy of single bytes stalls, and each division waits. */
    char *end = buffer_room(buffer, size) + size;
    buffer->size += size;
    for (; value >= 10; value /= 100, size -= 2) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    if (size)
        *--end = (char)('0' + value);
}

void buffer_add_signed(struct buffer *buffer, int64_t value)
{
    if (value < 0)
        buffer_add_char(buffer, '-');
    buffer_add_decimal(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (size < 0)
        out_of_memory();
    buffer_add(buffer, (struct slice){text, (size_t)size});
    free(text);
}

void buffer_drop_front(struct buffer *buffer, size_t count)
{
    if (count == 0)
        return;
    buffer->size -= count;
    memmove(buffer->data, buffer->data + count, buffer->size);
}

const char *buffer_string(struct buffer *buffer)
{
    *buffer_room(buffer, 0) = '\0';
    return buffer->data;
}
