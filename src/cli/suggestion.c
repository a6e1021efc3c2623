#include "cli/suggestion.h"

#include <stdio.h>

enum {
    LONGEST_WORD = 47,
    SHORTEST_ABBREVIATION = 3,
};

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* A slip adds, drops or changes a letter, or swaps two. */
static size_t slips_between(struct slice a, struct slice b)
{
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a.size; i++) {
        for (size_t j = 0; j <= b.size; j++) {
            size_t best = i + j;
            if (i && j)
                best = least(slips[i - 1][j - 1] + (a.data[i - 1] != b.data[j - 1]),
                             least(slips[i - 1][j], slips[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a.data[i - 1] == b.data[j - 2] && a.data[i - 2] == b.data[j - 1])
                best = least(best, slips[i - 2][j - 2] + 1);
            slips[i][j] = best;
        }
    }
    return slips[a.size][b.size];
}

void suggestion_consider(struct suggestion *suggestion, const char *prefix, const char *word)
{
    struct slice given = suggestion->given;
    char whole[LONGEST_WORD + 1];
    snprintf(whole, sizeof whole, "%s%s", prefix, word);
    if (given.size > LONGEST_WORD)
        return;
    size_t distance = slips_between(given, slice_of(whole));
    bool is_near = distance <= (strlen(word) > 5 ? 2U : strlen(word) > 2) ||
                   (given.size >= strlen(prefix) + SHORTEST_ABBREVIATION &&
                    slice_equals(slice_first(slice_of(whole), given.size), given));
    if (is_near && (!suggestion->question[0] || distance < suggestion->distance)) {
        suggestion->distance = distance;
        snprintf(suggestion->question, sizeof suggestion->question, "; did you mean '%s'?", whole);
    }
}
