/*
 * Goes through more lines in sorted order than are worth holding. They are sorted some megabytes
 * at a time, of which only the order is kept, and are made a second time as those runs are merged.
 */
#ifndef UTIL_LINE_MERGE_H
#define UTIL_LINE_MERGE_H

#include "util/buffer.h"

struct line_source {
    uint32_t count;
    /* Fills `text`, which is empty, alike each time. Returns its weight; with 0 it is left out. */
    uint64_t (*make)(void *context, uint32_t number, struct buffer *text);
    /* The text lasts only for the call. Returns false if no more are wanted. */
    bool (*take)(void *context, struct slice text, uint64_t weight);
    void *context;
};

/* By text, bytewise. */
void take_sorted_lines(const struct line_source *source);

#endif
