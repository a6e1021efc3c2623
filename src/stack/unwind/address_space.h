/* Where one process, or the kernel, has its code. A zeroed one is empty. */
#ifndef STACK_UNWIND_ADDRESS_SPACE_H
#define STACK_UNWIND_ADDRESS_SPACE_H

#include "stack/binary/binary.h"

struct mapping {
    uint64_t start;
    uint64_t end;    /* Excluded. */
    uint64_t offset; /* The position in the binary that `start` holds. */
    struct binary *binary;
};

struct address_space {
    struct mapping *mappings; /* Sorted, and apart. */
    size_t count;
    size_t capacity;
    /* Spaces of one version have the same mappings, so what was learnt about one holds for all. */
    uint32_t version;
};

/* Leaves it empty. */
void address_space_deinit(struct address_space *space);

void address_space_copy(struct address_space *to, const struct address_space *from);

/*
 * Replaces whatever was in the mapping's range; with a NULL binary, by nothing. If that changes
 * anything, the space takes the next version from the counter.
 */
void address_space_map(struct address_space *space, struct mapping mapping, uint32_t *versions);

/* NULL if there is no code there. */
const struct mapping *address_space_find(const struct address_space *space, uint64_t address);

static inline uint64_t position_in_binary(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}

#endif
