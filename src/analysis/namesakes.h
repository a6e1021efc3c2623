/* Finds how much of their paths tells apart the files that share a name, or a function's name. */
#ifndef ANALYSIS_NAMESAKES_H
#define ANALYSIS_NAMESAKES_H

#include "util/table.h"

struct namesakes {
    struct table groups;  /* The name that is shared -> struct group */
    struct table members; /* A group and a path */
};

void namesakes_init(struct namesakes *namesakes);
void namesakes_deinit(struct namesakes *namesakes);

void namesakes_add(struct namesakes *namesakes, struct slice name, struct slice path);

/* The fewest last parts in which all paths of that name differ; 0 if it has no two. */
unsigned telling_parts(const struct namesakes *namesakes, struct slice name);

/* "b/c" for "/a/b/c" and 2. */
struct slice last_parts(struct slice path, unsigned count);

#endif
