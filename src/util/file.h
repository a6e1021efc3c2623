/* Opening files whose paths come from a recording, and so could name anything. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include "util/buffer.h"

/* A descriptor for reading, or -1. A FIFO or a device is never opened. */
int open_regular_file(const char *path);

/*
 * As if the folder `root` were the root, which no link leads out of. That needs Linux 5.6.
 * -1 stands for this process's own root.
 */
int open_regular_file_in(int root, const char *path);

/* Appends "/proc/self/fd/N", by which the descriptor's file can be opened again. */
void add_link_to_descriptor(struct buffer *path, int fd);

/* Appends where that link leads, if that can be had. */
void add_path_of_descriptor(struct buffer *path, int fd);

/* Appends up to `limit` bytes, from the file's start. False if `fd` is -1. */
bool read_and_close(int fd, size_t limit, struct buffer *out);

/* Appends a regular file, or its first `limit` bytes. False if it cannot be opened. */
bool read_regular_file(const char *path, size_t limit, struct buffer *out);

/* Changes whenever the file is written to. 0 if it cannot be had. */
uint64_t file_stamp(int fd);

/* That of a file with this size and time of modification. */
uint64_t stamp_of(int64_t size, int64_t seconds, int64_t nanoseconds);

/*
 * How much of the files that this process has mapped is in its memory. `*fd` starts as -1 and is
 * kept for the next call, since opening is most of the cost. The caller closes it.
 */
uint64_t resident_file_bytes(int *fd);

/* A new file in TMPDIR or /tmp, or -1 with errno set. Its name is put into the empty `path`. */
int create_scratch_file(struct buffer *path);

/* A scratch file that has no name, or -1 with errno set. */
int open_scratch_file(void);

/* False, with errno set, if not all was written. */
bool write_all_at(int fd, struct slice bytes, uint64_t offset);

/* Appends all of `from`, whose position stays. False, with errno set, if that fails. */
bool copy_contents(int from, int to);

#endif
