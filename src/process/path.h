/* Paths as a traced program gives them. */
#ifndef PROCESS_PATH_H
#define PROCESS_PATH_H

#include <sys/stat.h>

#include "util/buffer.h"

enum {
    MAX_PATH_SIZE = 4096
};

/*
 * Sets `out` to `name` as seen from `folder`, which is empty for a working folder that
 * is not known. "." and repeated slashes go; ".." stays, since it may follow a symbolic link.
 */
void join_whole_path(struct slice folder, struct slice name, struct buffer *out);

/* The same, but one over MAX_PATH_SIZE is cut and ends in "...", as the kernel's cut names do. */
void join_path(struct slice folder, struct slice name, struct buffer *out);

/*
 * Sets `out` to a result of join_path in which each ".." has taken the part before it away, if that
 * is known. With the `pid` of a process of this machine, and not 0, that part is first followed if
 * it is a symbolic link.
 */
void resolve_parents(struct slice path, int32_t pid, struct buffer *out);

/* Whether its last part is a symbolic link now, for a process of this machine. */
bool is_link(struct slice path, int32_t pid);

/* Likewise its status, with links followed; zeroed if it is gone. */
struct stat status_of_path(struct slice name, int32_t pid);

/* A way to a process's file: through its own root, or else this one, since it may have ended. */
struct buffer reachable_path(struct slice own, int32_t pid);

/* "." for a bare name. Empty for what is no path, such as "[pipe]". */
struct slice folder_of_file(struct slice file);

/* "[stdin]", "[stdout]" or "[stderr]"; NULL for any other descriptor. */
const char *standard_stream_name(int32_t fd);

/* Sets `out` to what stands for a descriptor that has no name: "[stdout]", "[fd 7]". */
void name_unknown_descriptor(int32_t fd, struct buffer *out);

#endif
