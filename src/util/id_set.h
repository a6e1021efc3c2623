/* A set of small numbers, such as the store's ids. A zeroed one is empty. */
#ifndef UTIL_ID_SET_H
#define UTIL_ID_SET_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#include "util/memory.h"

#define NO_MEMBER UINT32_MAX

struct id_set {
    uint64_t *words; /* A bit for each number. */
    size_t word_count;
};

static inline void id_set_deinit(struct id_set *set)
{
    free(set->words);
}

static inline bool id_set_has(const struct id_set *set, uint32_t id)
{
    return id / 64 < set->word_count && set->words[id / 64] >> id % 64 & 1;
}

/* Returns whether the id is new. */
static inline bool id_set_add(struct id_set *set, uint32_t id)
{
    size_t word = id / 64;
    if (!set->words || word >= set->word_count)
        set->words = array_grow_zeroed(set->words, &set->word_count, word + 1, sizeof *set->words);
    bool is_new = !(set->words[word] >> id % 64 & 1);
    set->words[word] |= UINT64_C(1) << id % 64;
    return is_new;
}

/* The least member from `start` on, or NO_MEMBER. */
static inline uint32_t id_set_next(const struct id_set *set, uint32_t start)
{
    uint64_t wanted = UINT64_MAX << start % 64;
    for (uint32_t word = start / 64; word < set->word_count; word++, wanted = UINT64_MAX)
        if (set->words[word] & wanted)
            return word * 64 + (uint32_t)__builtin_ctzll(set->words[word] & wanted);
    return NO_MEMBER;
}

#endif
