/*
 * Tells whether a program did I/O through mapped files, without seeing its page faults. It did if
 * it has mapped a sizeable file of data, and the kernel's counters then show faults that went to
 * the disk, or pages dirtied while the mapping could be written to.
 */
#ifndef RECORD_MAPPED_IO_H
#define RECORD_MAPPED_IO_H

#include "record/procfs.h"

struct mapped_io {
    struct table mappers; /* pid -> struct mapper */
    struct table names;   /* -> bool: whether the file is data */
    bool has_writable;
    bool was_done;
};

void mapped_io_init(struct mapped_io *mapped);
void mapped_io_deinit(struct mapped_io *mapped);

struct data_watcher mapped_io_watcher(struct mapped_io *mapped);

/* A child inherits the mappings, and an exec ends them. */
void mapped_io_fork(struct mapped_io *mapped, int32_t parent_pid, int32_t pid);
void mapped_io_exec(struct mapped_io *mapped, int32_t pid);

/* Looks at the counters of a process, which must be done before it is gone. */
void mapped_io_check(struct mapped_io *mapped, int32_t pid);
void mapped_io_check_all(struct mapped_io *mapped);

/* For processes that may be gone: the use of all since their starts. */
void mapped_io_check_total(struct mapped_io *mapped, struct storage_use total);

#endif
