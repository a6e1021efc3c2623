/*
 * Tells whether a program did I/O through a sizeable mapped file of data, without recording its
 * page faults. Writing shows as pages dirtied while such a mapping could be written to. Reading
 * shows as a major fault inside one, or else in the kernel's counters for the process.
 */
#ifndef RECORD_MAPPED_IO_H
#define RECORD_MAPPED_IO_H

#include "record/procfs.h"

struct mapped_io {
    struct table mappers; /* pid -> struct mapper */
    struct table names;   /* -> struct data_file */
    bool is_told_of_faults;
    bool has_writable;
    bool was_done;
};

void mapped_io_init(struct mapped_io *mapped);
void mapped_io_deinit(struct mapped_io *mapped);

/* One that is not told of major faults must be told of each mapping before that is used. */
struct data_watcher mapped_io_watcher(struct mapped_io *mapped, bool is_told_of_faults);

/* A child inherits the mappings, and an exec ends them. */
void mapped_io_fork(struct mapped_io *mapped, int32_t parent_pid, int32_t pid);
void mapped_io_exec(struct mapped_io *mapped, int32_t pid);

/* Looks at the counters of a process, which must be done before it is gone. */
void mapped_io_check(struct mapped_io *mapped, int32_t pid);
void mapped_io_check_all(struct mapped_io *mapped);

/* For processes that may be gone: what all have dirtied since their starts. */
void mapped_io_check_total(struct mapped_io *mapped, uint64_t dirtied_bytes);

#endif
