/* A line on standard error that shows how far a long input has been read. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include "input/file_stream.h"

struct progress_line {
    uint64_t next_update; /* Nanoseconds, monotonic. */
    bool is_shown;
};

/* Does nothing unless `wanted` is set and standard error is a terminal. */
struct progress progress_line_start(struct progress_line *line, bool wanted);

/* For other progress than reading. It does nothing if it was called a moment ago. */
void progress_line_show(struct progress_line *line, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Erases the line. */
void progress_line_end(struct progress_line *line);

#endif
