/*
 * Opens each binary when it is mapped, and keeps it open. So it can still be read after it has been
 * deleted or rebuilt, and after its container has gone. A file that is written over and mapped
 * again becomes a binary of its own. Once descriptors run short, files are only stamped, and are
 * opened again by name.
 */
#ifndef RECORD_HELD_FILES_H
#define RECORD_HELD_FILES_H

#include "record/containers.h"

struct held_files {
    struct machine *machine;
    struct binaries *binaries;
    struct containers containers;
    struct table originals; /* The number of a first revision -> struct original */
    struct table perf_maps; /* The number of one as named from outside -> struct binary * */
    int64_t start;          /* Of the recording, in seconds since 1970. */
    uint64_t copied_bytes;
    uint64_t compat_count; /* Of 32-bit binaries. */
};

/* Whether it lies where files are replaced only by a package manager, and seldom. */
static inline bool is_system_binary(struct slice path)
{
    return slice_starts(path, "/usr/") || slice_starts(path, "/lib");
}

struct mapping_watcher held_files_init(struct held_files *held, struct machine *machine);

/* Closes them all. Call before binaries_deinit. */
void held_files_deinit(struct held_files *held);

#endif
