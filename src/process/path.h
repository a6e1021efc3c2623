/* Paths as a traced program gives them. */
#ifndef PROCESS_PATH_H
#define PROCESS_PATH_H

#include "util/buffer.h"

enum {
    MAX_PATH_SIZE = 4096
};

/*
 * Sets `out` to `name` as seen from `folder`, which is empty for a working folder that
 * is not known. "." and repeated slashes go; ".." stays, since it may follow a symbolic link.
 * A longer result than MAX_PATH_SIZE is cut and ends in "...", as the kernel's cut names do.
 */
void join_path(struct slice folder, struct slice name, struct buffer *out);

/*
 * Sets `out` to a result of join_path in which each ".." has taken the part before it away, if that
 * is known. With the `pid` of a process of this machine, and not 0, that part is first followed if
 * it is a symbolic link.
 */
void resolve_parents(struct slice path, int32_t pid, struct buffer *out);

/* "[stdin]", "[stdout]" or "[stderr]"; NULL for any other descriptor. */
const char *standard_stream_name(int32_t fd);

#endif
