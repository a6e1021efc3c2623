#include "util/packed_array.h"

#include <endian.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

/* Records are compared four words at a time. */
typedef uint32_t quad __attribute__((vector_size(16), aligned(4), may_alias));

enum {
    BLOCK_RECORDS = 256,
    SLACK = sizeof(uint64_t), /* Bits are read and written in such steps. */
};

_Static_assert(UNPACKED_RECORDS % BLOCK_RECORDS == 0,
               "a block's records are unpacked side by side");

/* The bits of one word that vary: from the lowest that does to the highest. */
struct packed_field {
    uint16_t offset; /* Of the word in a record, in bytes. */
    uint16_t start;  /* In a packed record, in bits. */
    uint8_t shift;
    uint8_t width;
};

struct packed_block {
    size_t field_count;
    size_t packed_size; /* Of one record. */
    struct packed_field *fields;
    char *packed;
    uint32_t *mask;     /* A record in which the bits of the fields are set. */
    uint32_t pattern[]; /* One that has all other bits. */
};

void packed_array_init(struct packed_array *array, size_t record_size)
{
    *array =
        (struct packed_array){.stride = (record_size + sizeof(quad) - 1) & ~(sizeof(quad) - 1)};
}

void packed_array_deinit(struct packed_array *array)
{
    for (size_t i = 0; i < array->block_capacity; i++)
        free(array->blocks[i]);
    free((void *)array->blocks);
    free(array->unpacked);
    free(array->tags);
}

static struct packed_block *block_of(const struct packed_array *array, uint32_t id)
{
    return id / BLOCK_RECORDS < array->block_capacity ? array->blocks[id / BLOCK_RECORDS] : NULL;
}

const void *read_packed_record(const struct packed_array *array, uint32_t id, void *room,
                               size_t size)
{
    const struct packed_block *block = block_of(array, id);
    if (!block)
        return memset(room, 0, size);
    char *restrict record = memcpy(room, block->pattern, size);
    const char *packed = block->packed + id % BLOCK_RECORDS * block->packed_size;
    for (const struct packed_field *field = block->fields;
         field < block->fields + block->field_count && field->offset < size; field++) {
        uint64_t bits;
        memcpy(&bits, packed + field->start / 8, sizeof bits);
        size_t index = field->offset / sizeof(uint32_t);
        uint32_t word =
            block->pattern[index] |
            ((uint32_t)(le64toh(bits) >> field->start % 8) << field->shift & block->mask[index]);
        memcpy(record + field->offset, &word, sizeof word);
    }
    return room;
}

/* It overwrites up to SLACK bytes of what follows. */
static inline void pack_record(const struct packed_block *block, const char *record,
                               char *restrict packed)
{
    uint64_t bits = 0;
    for (const struct packed_field *field = block->fields;
         field < block->fields + block->field_count; field++) {
        uint32_t word;
        memcpy(&word, record + field->offset, sizeof word);
        word &= block->mask[field->offset / sizeof word];
        bits |= (uint64_t)(word >> field->shift) << field->start % 8;
        memcpy(packed + field->start / 8, &(uint64_t){htole64(bits)}, sizeof bits);
        bits >>= (field->start % 8 + field->width) & ~7;
    }
}

/* Returns false if it differs from the others in a bit that the block has no room for. */
static bool pack_in_place(struct packed_block *block, uint32_t id, const char *record,
                          size_t stride)
{
    quad misfit = {0};
    for (size_t i = 0; i < stride / sizeof(quad); i++)
        misfit |= (((const quad *)record)[i] & ~((const quad *)block->mask)[i]) ^
                  ((const quad *)block->pattern)[i];
    if (misfit[0] | misfit[1] | misfit[2] | misfit[3])
        return false;
    char *packed = block->packed + id % BLOCK_RECORDS * block->packed_size;
    char following[SLACK];
    memcpy(following, packed + block->packed_size, SLACK);
    pack_record(block, record, packed);
    memcpy(packed + block->packed_size, following, SLACK);
    return true;
}

/* A field never shrinks, and grows by whole bytes, which bounds how often a block is packed anew.
 */
static uint32_t mask_of_field(uint32_t differing, uint32_t old_mask)
{
    differing |= old_mask;
    if (!differing || differing == old_mask)
        return old_mask;
    unsigned steps = old_mask ? ~7U : ~0U;
    return UINT32_MAX << ((unsigned)__builtin_ctz(differing) & steps) &
           UINT32_MAX >> ((unsigned)__builtin_clz(differing) & steps);
}

/* `mask` starts as zeros. */
static void find_mask(const char *records, size_t stride, const struct packed_block *old,
                      uint32_t *restrict mask)
{
    const quad *first = (const quad *)records;
    size_t quads = stride / sizeof(quad);
    for (const quad *four = first; four < first + BLOCK_RECORDS * quads; four += 4 * quads)
        for (size_t i = 0; i < quads; i++)
            ((quad *)mask)[i] |= (four[i] ^ first[i]) | (four[quads + i] ^ first[i]) |
                                 (four[2 * quads + i] ^ first[i]) |
                                 (four[3 * quads + i] ^ first[i]);
    for (size_t i = 0; i < stride / sizeof *mask; i++)
        mask[i] = mask_of_field(mask[i], old ? old->mask[i] : 0);
}

static struct packed_block *pack(const char *records, size_t stride, const struct packed_block *old)
{
    size_t words = stride / sizeof(uint32_t);
    uint32_t *mask = must_calloc(1, stride);
    find_mask(records, stride, old, mask);
    size_t field_count = 0;
    size_t bits = 0;
    for (size_t i = 0; i < words; i++) {
        field_count += mask[i] != 0;
        bits += (size_t)__builtin_popcount(mask[i]);
    }

    size_t packed_size = (bits + 7) / 8;
    struct packed_block *block =
        must_malloc(sizeof *block + 2 * stride + field_count * sizeof *block->fields +
                    BLOCK_RECORDS * packed_size + SLACK);
    *block = (struct packed_block){field_count, .packed_size = packed_size};
    memcpy(block->pattern, records, stride);
    block->mask = memcpy(block->pattern + words, mask, stride);
    block->fields = (struct packed_field *)(block->mask + words);
    block->packed = (char *)(block->fields + field_count);
    struct packed_field *field = block->fields;
    for (size_t i = 0, start = 0; i < words; i++) {
        if (!mask[i])
            continue;
        block->pattern[i] &= ~mask[i];
        *field = (struct packed_field){(uint16_t)(i * sizeof *mask), (uint16_t)start,
                                       (uint8_t)__builtin_ctz(mask[i]),
                                       (uint8_t)__builtin_popcount(mask[i])};
        start += field++->width;
    }
    for (size_t record = 0; record < BLOCK_RECORDS; record++)
        pack_record(block, records + record * stride, block->packed + record * packed_size);
    free(mask);
    return block;
}

/* With the changes to all its records, so that one which is filled in order is packed once. */
static void pack_block(struct packed_array *array, uint32_t first)
{
    size_t stride = array->stride;
    struct unpacked_tag *tags = &array->tags[first % UNPACKED_RECORDS];
    size_t unpacked = 0;
    for (uint32_t i = 0; i < BLOCK_RECORDS; i++) {
        if (tags[i].id_plus_one == first + i + 1) {
            tags[i].is_changed = false;
            unpacked++;
        }
    }
    char *copies = unpacked < BLOCK_RECORDS ? must_malloc(BLOCK_RECORDS * stride) : NULL;
    for (uint32_t i = 0; copies && i < BLOCK_RECORDS; i++)
        packed_array_get(array, first + i, copies + i * stride, stride);

    struct packed_block *old = block_of(array, first);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    RESERVE_ZEROED(array->blocks, array->block_capacity, (size_t)first / BLOCK_RECORDS + 1);
    array->blocks[first / BLOCK_RECORDS] =
        pack(copies ? copies : array->unpacked + first % UNPACKED_RECORDS * stride, stride, old);
    free(old);
    free(copies);
}

void *unpack_record(struct packed_array *array, uint32_t id)
{
    if (!array->tags) {
        array->tags = must_calloc(UNPACKED_RECORDS, sizeof *array->tags);
        array->unpacked = must_realloc(NULL, UNPACKED_RECORDS, array->stride);
    }
    struct unpacked_tag *tag = &array->tags[id % UNPACKED_RECORDS];
    char *record = array->unpacked + id % UNPACKED_RECORDS * array->stride;
    if (tag->is_changed) {
        uint32_t leaving = tag->id_plus_one - 1;
        struct packed_block *block = block_of(array, leaving);
        if (!block || !pack_in_place(block, leaving, record, array->stride))
            pack_block(array, leaving - leaving % BLOCK_RECORDS);
    }
    read_packed_record(array, id, record, array->stride);
    *tag = (struct unpacked_tag){id + 1, true};
    return record;
}
