/* Paths as a traced program gives them. Nothing here looks at a file system. */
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

/* "[stdin]", "[stdout]" or "[stderr]"; NULL for any other descriptor. */
const char *standard_stream_name(int32_t fd);

#endif
