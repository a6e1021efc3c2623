/*
 * Which threads use which table of descriptors, and which working folder: from process ids, fork
 * records and clone calls.
 */
#ifndef PROCESS_FD_SHARING_H
#define PROCESS_FD_SHARING_H

#include "process/call.h"
#include "process/fd_table.h"
#include "process/working_folder.h"

struct fd_sharing {
    struct table threads;
    struct sharing_clone *clones; /* The clone calls that have not returned yet. */
    size_t clone_count;
    size_t clone_capacity;
    /* Threads with neither a known parent nor a process id. Two of them may or may not share. */
    size_t strangers;
    string_id unknown_folder; /* What a thread without a known parent starts in. */
};

void fd_sharing_init(struct fd_sharing *sharing);
void fd_sharing_deinit(struct fd_sharing *sharing);

/* Both are valid until the thread next forks, ends or unshares. */
struct fd_table *fd_table_of(struct fd_sharing *sharing, const struct origin *origin);
struct working_folder *working_folder_of(struct fd_sharing *sharing, const struct origin *origin);

/* Gives the thread its own copy of what `flags` name: CLONE_FILES, CLONE_FS. Returns its table. */
struct fd_table *fd_sharing_unshare(struct fd_sharing *sharing, const struct origin *origin,
                                    uint64_t flags);

void fd_sharing_take_fork(struct fd_sharing *sharing, struct thread_ids parent,
                          struct thread_ids child);
void fd_sharing_take_end(struct fd_sharing *sharing, const struct origin *origin);

/* For a known process that ran before the recording. Its table outlasts its first thread. */
void fd_sharing_take_running(struct fd_sharing *sharing, int32_t pid);

/* For clone, fork and their kin: at the entry, and when the call is complete or given up. */
void fd_sharing_enter_clone(struct fd_sharing *sharing, const struct call *call);
void fd_sharing_finish_clone(struct fd_sharing *sharing, const struct call *call);

#endif
