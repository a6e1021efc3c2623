/* Guesses which text comes next from what came next before. */
#ifndef INPUT_TEXT_SUCCESSORS_H
#define INPUT_TEXT_SUCCESSORS_H

#include "util/memory.h"
#include "util/table.h"

/*
 * The ids that came next the last two times, the latest first. Text repeats, so they are good bets.
 */
struct successors {
    uint32_t ids[2];
};

static inline void successors_note(struct successors *successors, uint32_t id)
{
    if (successors->ids[0] != id)
        *successors = (struct successors){{id, successors->ids[0]}};
}

/* The successor whose key, followed by a LF, `text` starts with. A right guess needs no hash. */
static inline uint32_t guess(const struct table *table, struct successors successors,
                             struct slice text)
{
    for (size_t i = 0; i < COUNT_OF(successors.ids); i++) {
        struct slice key = table->keys[successors.ids[i]];
        if (key.size < text.size && text.data[key.size] == '\n' &&
            memcmp(key.data, text.data, key.size) == 0)
            return successors.ids[i];
    }
    return TABLE_MISSING;
}

#endif
