/*
 * What /proc says of a running process. It may change or end at any moment, and then reads empty.
 */
#ifndef RECORD_PROCFS_H
#define RECORD_PROCFS_H

#include "process/machine.h"
#include "util/byte_cursor.h"

/* False if /proc is that of another pid namespace, where ids mean other processes. */
bool procfs_is_ours(void);

/* The process that has this thread, or UNKNOWN_ID. */
int32_t process_of_thread(int32_t tid);

/* Calls `visit` with each number in /proc/TID/FOLDER: "task" has threads, "fd" descriptors. */
void procfs_list(int32_t tid, const char *folder, void (*visit)(void *context, int32_t number),
                 void *context);

void procfs_list_processes(void (*visit)(void *context, int32_t pid), void *context);

/* False unless the process has ended, and its parent has not yet waited for it. */
bool procfs_status_of_zombie(int32_t pid, int *wait_status);

/* False from the moment that an ending thread has let go of its memory. */
bool procfs_thread_is_alive(int32_t tid);

/* The first thread may have ended, and shows nothing then. Its tid is UNKNOWN_ID if all have. */
struct thread_ids procfs_live_thread(int32_t pid);

static inline bool procfs_is_running(int32_t pid)
{
    return procfs_live_thread(pid).tid != UNKNOWN_ID;
}

/* Replaces the contents of `out` with /proc/TID/FILE. */
void procfs_read(int32_t tid, const char *file, struct buffer *out);

/* These take the target of a link in /proc/PID/fd. The name is a path, a kind or empty. */
struct slice name_of_link(struct slice link);
bool is_stream_link(struct slice link);

/* Sets `name` to a descriptor's path or kind, or for AT_FDCWD the working folder. Or empties it. */
void procfs_name_descriptor(struct thread_ids thread, int32_t fd, struct buffer *name);

/* Those of its open, as they are now, and O_CLOEXEC. */
uint32_t procfs_descriptor_flags(int32_t tid, int32_t fd);

/* Of a process so far. The bytes include those of the children that it has waited for. */
struct storage_use {
    uint64_t major_faults;
    uint64_t fetched_bytes;
    uint64_t dirtied_bytes;
};

bool procfs_storage_use(int32_t pid, struct storage_use *use);

/* A column of the line of /proc/TID/status that has this label, as in "Uid"; or -1. */
int64_t procfs_status(int32_t tid, const char *label, int column, int base);

/* Tells the machine the thread's name. */
void procfs_name_thread(struct thread_ids thread, struct machine *machine);

/* Tells the machine of the process's mappings that reach in between two addresses. */
void procfs_map_code(struct thread_ids thread, uint64_t start, uint64_t end,
                     struct machine *machine);

#endif
