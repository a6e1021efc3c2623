#include "stack/unwind/address_space.h"

#include <stdlib.h>

void address_space_deinit(struct address_space *space)
{
    free(space->mappings);
    *space = (struct address_space){0};
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    RESERVE(to->mappings, to->capacity, from->count);
    if (from->count)
        memcpy(to->mappings, from->mappings, from->count * sizeof *from->mappings);
    to->count = from->count;
    to->version = from->version;
}

/* The index of the first mapping that ends after `address`. */
static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = space->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->mappings[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void address_space_map(struct address_space *space, struct mapping mapping, uint32_t *versions)
{
    size_t first = first_ending_after(space, mapping.start);
    size_t after = first;
    while (after < space->count && space->mappings[after].start < mapping.end)
        after++;
    if (mapping.start >= mapping.end || (first == after && !mapping.binary))
        return;

    /* The overlapped mappings give way to what sticks out on each side, and the new one. */
    struct mapping pieces[3];
    size_t count = 0;
    if (first < after && space->mappings[first].start < mapping.start) {
        pieces[count] = space->mappings[first];
        pieces[count++].end = mapping.start;
    }
    if (mapping.binary)
        pieces[count++] = mapping;
    if (first < after && space->mappings[after - 1].end > mapping.end) {
        const struct mapping *last = &space->mappings[after - 1];
        pieces[count++] = (struct mapping){mapping.end, last->end,
                                           position_in_binary(last, mapping.end), last->binary};
    }

    size_t following = space->count - after;
    space->count = first + count + following;
    RESERVE(space->mappings, space->capacity, space->count + 1);
    memmove(space->mappings + first + count, space->mappings + after, following * sizeof *pieces);
    memcpy(space->mappings + first, pieces, count * sizeof *pieces);
    space->version = ++*versions;
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t index = first_ending_after(space, address);
    return index < space->count && space->mappings[index].start <= address ? &space->mappings[index]
                                                                           : NULL;
}
