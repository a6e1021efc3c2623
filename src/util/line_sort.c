#include "util/line_sort.h"

#include <endian.h>
#include <stdlib.h>

#include "util/memory.h"

/*
 * A three-way quicksort on one word of each line at a time. The word sits beside the line's
 * pointer, so most comparisons never touch the text, and no prefix is compared twice.
 */

enum {
    WORD_BYTES = 7
}; /* The eighth says how many of them exist. */

enum {
    PREFETCH_DISTANCE = 8
};

struct range {
    struct numbered_line *lines;
    size_t count;
    size_t depth; /* The lines agree in this many bytes. */
};

static void load_words(struct range range)
{
    for (size_t i = 0; i < range.count; i++) {
        if (i + PREFETCH_DISTANCE < range.count)
            __builtin_prefetch(range.lines[i + PREFETCH_DISTANCE].text.data + range.depth);
        struct slice rest = slice_after(range.lines[i].text, range.depth);
        uint64_t bytes = 0;
        if (rest.size >= sizeof bytes)
            memcpy(&bytes, rest.data, sizeof bytes);
        else
            memcpy(&bytes, rest.data, rest.size);
        range.lines[i].sort_word =
            (be64toh(bytes) & ~UINT64_C(0xff)) | (rest.size < WORD_BYTES ? rest.size : WORD_BYTES);
    }
}

/* How many bytes the lines agree in. One look at each spares a round for every word of that. */
static size_t common_depth(struct range range)
{
    struct slice first = range.lines[0].text;
    for (size_t i = 1; i < range.count && first.size > range.depth; i++) {
        struct slice other = slice_first(range.lines[i].text, first.size);
        size_t at = range.depth;
        while (at + sizeof(uint64_t) <= other.size &&
               memcmp(first.data + at, other.data + at, sizeof(uint64_t)) == 0)
            at += sizeof(uint64_t);
        while (at < other.size && first.data[at] == other.data[at])
            at++;
        first.size = at;
    }
    return first.size;
}

static void swap(struct numbered_line *a, struct numbered_line *b)
{
    struct numbered_line kept = *a;
    *a = *b;
    *b = kept;
}

/* Leaves the lines below the pivot before `*equal_start`, and those above from `*equal_end` on. */
static void partition(struct range range, uint64_t pivot, size_t *equal_start, size_t *equal_end)
{
    size_t below = 0;
    size_t above = range.count;
    for (size_t at = 0; at < above;) {
        if (range.lines[at].sort_word < pivot)
            swap(&range.lines[at++], &range.lines[below++]);
        else if (range.lines[at].sort_word > pivot)
            swap(&range.lines[at], &range.lines[--above]);
        else
            at++;
    }
    *equal_start = below;
    *equal_end = above;
}

void sort_lines(struct numbered_line *lines, size_t count)
{
    struct range *pending = NULL;
    size_t capacity = 0;
    RESERVE(pending, capacity, 1);
    pending[0] = (struct range){lines, count, 0};
    load_words(pending[0]);

    uint64_t dice = 1; /* Pivots from scattered places keep ordered input from being slow. */
    for (size_t waiting = 1; waiting;) {
        struct range range = pending[--waiting];
        if (range.count < 2)
            continue;
        dice = dice * UINT64_C(6364136223846793005) + 1;
        uint64_t pivot = range.lines[(dice >> 33) % range.count].sort_word;
        size_t start;
        size_t end;
        partition(range, pivot, &start, &end);

        RESERVE(pending, capacity, waiting + 3);
        pending[waiting++] = (struct range){range.lines + end, range.count - end, range.depth};
        pending[waiting++] = (struct range){range.lines, start, range.depth};
        if (end - start > 1 && (pivot & 0xff) == WORD_BYTES) {
            pending[waiting] =
                (struct range){range.lines + start, end - start, range.depth + WORD_BYTES};
            pending[waiting].depth = common_depth(pending[waiting]);
            load_words(pending[waiting++]);
        }
    }
    free(pending);
}
