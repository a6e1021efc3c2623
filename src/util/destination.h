/* Where output goes: standard output, or a file that appears whole or not at all. */
#ifndef UTIL_DESTINATION_H
#define UTIL_DESTINATION_H

#include <stdio.h>

#include "util/error.h"
#include "util/slice.h"

struct destination {
    FILE *file;
    const char *name;
    char *final_path; /* These two are NULL when writing in place: to a device or a pipe. */
    char *draft_path;
    int failure; /* The errno of a write that failed, or 0. */
};

/*
 * Says, before any work is done, whether `path` can be written. It must not be one of the
 * `inputs`. In both, "-" is the standard stream.
 */
bool destination_check(const char *path, const char *const *inputs, size_t input_count,
                       struct error *error);

bool destination_open(struct destination *destination, const char *path, struct error *error);

/* Whether it would be written in place. */
bool destination_is_stream(const char *path);

/* For what is written through `draft_path`, such as "a database". `file` is NULL if this fails. */
bool destination_open_draft(struct destination *destination, const char *path, const char *what,
                            struct error *error);

/* For writers that do other work in between, which would lose the errno of a failure. */
void destination_write(struct destination *destination, struct slice bytes);

/* For whole lines with names in them. A terminal gets their control bytes escaped. */
void destination_write_lines(struct destination *destination, struct slice lines);

/* Writes what is buffered, and reports any failed write so far. It stays open. */
bool destination_flush(struct destination *destination, struct error *error);

/* Reports any failed write, and then leaves an earlier file as it was. A closed pipe is fine. */
bool destination_close(struct destination *destination, struct error *error);

/* Closes it, and leaves an earlier file as it was. */
void destination_abandon(struct destination *destination);

#endif
