/* Many small allocations that never move and are released together. A zeroed arena is ready. */
#ifndef UTIL_ARENA_H
#define UTIL_ARENA_H

#include "util/slice.h"

struct arena {
    struct arena_block *used; /* The block being filled comes first. */
    struct arena_block *spare;
    size_t taken; /* From the block being filled. */
    size_t total; /* Bytes handed out since the last reset. */
};

void arena_deinit(struct arena *arena);

/* Releases everything, but keeps the memory for what follows. */
void arena_reset(struct arena *arena);

/* Takes over all that `other` has handed out, which leaves that one empty. */
void arena_adopt(struct arena *arena, struct arena *other);

/* Uninitialised, aligned to 8 bytes. */
void *arena_alloc(struct arena *arena, size_t size);

/* The copy is aligned to 8 bytes and followed by a NUL. */
struct slice arena_copy(struct arena *arena, struct slice bytes);

#endif
