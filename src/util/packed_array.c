#include "util/packed_array.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/memory.h"

enum {
    BLOCK_RECORDS = 256,
    WORD = sizeof(uint64_t),
};

_Static_assert(UNPACKED_RECORDS % BLOCK_RECORDS == 0,
               "a block's records are unpacked side by side");

struct packed_block {
    size_t width;       /* How many bytes of a record vary. */
    uint16_t *offsets;  /* Theirs, in rising order. */
    uint8_t *varying;   /* `width` bytes for each record. */
    uint64_t *mask;     /* A record in which they are 0xff, and all others 0. */
    uint64_t pattern[]; /* The first record. */
};

void packed_array_init(struct packed_array *array, size_t record_size)
{
    *array = (struct packed_array){.stride = (record_size + WORD - 1) / WORD * WORD};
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
    uint8_t *restrict record = memcpy(room, block->pattern, size);
    const uint8_t *varying = block->varying + id % BLOCK_RECORDS * block->width;
    for (size_t i = 0; i < block->width && block->offsets[i] < size; i++)
        record[block->offsets[i]] = varying[i];
    return room;
}

static void write_varying(struct packed_block *block, uint32_t id, const void *record)
{
    uint8_t *restrict varying = block->varying + id % BLOCK_RECORDS * block->width;
    for (size_t i = 0; i < block->width; i++)
        varying[i] = ((const uint8_t *)record)[block->offsets[i]];
}

static uint64_t word_of(const char *record, size_t index)
{
    uint64_t word;
    memcpy(&word, record + index * WORD, WORD);
    return word;
}

static bool fits(const struct packed_block *block, const char *record, size_t stride)
{
    uint64_t misfit = 0;
    for (size_t i = 0; i < stride / WORD; i++)
        misfit |= (word_of(record, i) ^ block->pattern[i]) & ~block->mask[i];
    return !misfit;
}

/* A byte that has once varied keeps its room, which bounds how often a block is packed anew. */
static struct packed_block *pack(const char *records, size_t stride, const struct packed_block *old)
{
    uint64_t *mask = must_calloc(1, stride);
    for (size_t i = 0; i < stride / WORD; i++) {
        uint64_t differing = old ? old->mask[i] : 0;
        for (size_t record = 1; record < BLOCK_RECORDS; record++)
            differing |= word_of(records + record * stride, i) ^ word_of(records, i);
        mask[i] = differing;
    }
    uint8_t *bytes = (uint8_t *)mask;
    size_t width = 0;
    for (size_t offset = 0; offset < stride; offset++) {
        width += bytes[offset] != 0;
        bytes[offset] = bytes[offset] ? UINT8_MAX : 0;
    }

    struct packed_block *block =
        must_malloc(sizeof *block + 2 * stride + width * (sizeof(uint16_t) + BLOCK_RECORDS));
    memcpy(block->pattern, records, stride);
    block->mask = memcpy(block->pattern + stride / WORD, mask, stride);
    block->offsets = (uint16_t *)(block->mask + stride / WORD);
    block->varying = (uint8_t *)(block->offsets + width);
    block->width = 0;
    for (size_t offset = 0; offset < stride; offset++)
        if (bytes[offset])
            block->offsets[block->width++] = (uint16_t)offset;
    for (uint32_t record = 0; record < BLOCK_RECORDS; record++)
        write_varying(block, record, records + record * stride);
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
        if (block && fits(block, record, array->stride))
            write_varying(block, leaving, record);
        else
            pack_block(array, leaving - leaving % BLOCK_RECORDS);
    }
    read_packed_record(array, id, record, array->stride);
    *tag = (struct unpacked_tag){id + 1, true};
    return record;
}
