#include "stack/binary/build_id.h"

#include <elf.h>

#include "util/byte_cursor.h"

struct build_id build_id_of(struct slice bytes)
{
    bytes = slice_first(bytes, MAX_BUILD_ID_SIZE);
    struct build_id id = {.size = (uint32_t)bytes.size};
    memcpy(id.bytes, bytes.data, bytes.size);
    return build_ids_equal(&id, &(struct build_id){0}) ? (struct build_id){0} : id;
}

static struct slice take_padded(struct byte_cursor *in, uint64_t size)
{
    return slice_first(bytes_take(in, (size + 3) / 4 * 4), (size_t)size);
}

struct build_id build_id_in_notes(struct slice notes)
{
    for (struct byte_cursor in = bytes_of(notes); in.rest.size;) {
        uint32_t name_size = bytes_u32(&in);
        uint32_t value_size = bytes_u32(&in);
        uint32_t type = bytes_u32(&in);
        struct slice name = take_padded(&in, name_size);
        struct slice value = take_padded(&in, value_size);
        if (type == NT_GNU_BUILD_ID && slice_is(before_nul(name), "GNU"))
            return build_id_of(value);
    }
    return (struct build_id){0};
}

void add_build_id(struct buffer *text, const struct build_id *id)
{
    for (size_t i = 0; i < id->size; i++)
        buffer_printf(text, "%02x", id->bytes[i]);
}

void add_build_id_path(struct buffer *path, const struct build_id *id)
{
    buffer_add(path, SLICE("/.build-id/"));
    for (size_t i = 0; i < id->size; i++)
        buffer_printf(path, "%02x%s", id->bytes[i], i ? "" : "/");
}
