/*
 * An array of structs that takes only the bits in which neighbours differ.
 *
 * Sums are mostly zeros, and ids that arrive together differ only in their low bits. So each block
 * of records keeps once what they share, and for each the bits that vary. The records that were
 * last written stay unpacked, so a small array is never packed at all.
 *
 * Every record starts as zeros. Reading changes nothing, so several threads may read at once.
 */
#ifndef UTIL_PACKED_ARRAY_H
#define UTIL_PACKED_ARRAY_H

#include <stddef.h>
#include <stdint.h>

enum {
    UNPACKED_RECORDS = 4096
};

/* Which record stands unpacked in a place. */
struct unpacked_tag {
    uint32_t id_plus_one;
    uint32_t is_changed; /* Since it was packed. */
};

struct packed_array {
    size_t stride;
    char *unpacked; /* By id, modulo UNPACKED_RECORDS. These two are NULL until the first write. */
    struct unpacked_tag *tags;
    struct packed_block **blocks; /* NULL for one that has only zeros. */
    size_t block_capacity;
};

/* A record's size is a multiple of 4, up to 4 KiB. Its padding should stay zero, or it takes room.
 */
void packed_array_init(struct packed_array *array, size_t record_size);
void packed_array_deinit(struct packed_array *array);

/* The slow half of packed_array_at. */
void *unpack_record(struct packed_array *array, uint32_t id);

/* The record, to be changed in place until the next such call. `id` is below UINT32_MAX. */
static inline void *packed_array_at(struct packed_array *array, uint32_t id)
{
    size_t place = id % UNPACKED_RECORDS;
    if (!array->tags || array->tags[place].id_plus_one != id + 1)
        return unpack_record(array, id);
    array->tags[place].is_changed = 1;
    return array->unpacked + place * array->stride;
}

/* The slow half of packed_array_see. */
const void *read_packed_record(const struct packed_array *array, uint32_t id, void *room,
                               size_t size);

/* The first `size` bytes of a record, either in `room` or where they stand until the next write. */
static inline const void *packed_array_see(const struct packed_array *array, uint32_t id,
                                           void *room, size_t size)
{
    size_t place = id % UNPACKED_RECORDS;
    return array->tags && array->tags[place].id_plus_one == id + 1
               ? array->unpacked + place * array->stride
               : read_packed_record(array, id, room, size);
}

/* Copies the start of a record into a variable. */
#define PACKED_GET(array, id, variable) packed_array_get(array, id, &(variable), sizeof(variable))

static inline void packed_array_get(const struct packed_array *array, uint32_t id, void *start,
                                    size_t size)
{
    const void *seen = packed_array_see(array, id, start, size);
    if (seen != start)
        __builtin_memcpy(start, seen, size);
}

#endif
