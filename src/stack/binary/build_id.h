/* The hash by which a linker identifies a binary. */
#ifndef STACK_BINARY_BUILD_ID_H
#define STACK_BINARY_BUILD_ID_H

#include <stdint.h>

#include "util/buffer.h"

/* perf keeps no more than this. */
enum {
    MAX_BUILD_ID_SIZE = 20
};

struct build_id {
    uint8_t bytes[MAX_BUILD_ID_SIZE]; /* Padded with zeros. */
    uint32_t size;                    /* 0 if there is none. */
};

struct build_id build_id_of(struct slice bytes);

/* Finds it among ELF notes. */
struct build_id build_id_in_notes(struct slice notes);

/* Older perf pads a short id without saying so, so sizes are not compared. */
static inline bool build_ids_equal(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

/* Appends it in hexadecimal. */
void add_build_id(struct buffer *text, const struct build_id *id);

/* Appends "/.build-id/ab/cdef...". */
void add_build_id_path(struct buffer *path, const struct build_id *id);

#endif
