/* The running processes that -p names, and with --children their descendants. */
#ifndef RECORD_ATTACHMENT_H
#define RECORD_ATTACHMENT_H

#include "model/sample.h"
#include "util/error.h"

/* How often /proc is listed again. A process that keeps starting others would never be done. */
enum {
    MAX_LISTINGS = 16
};

struct attached_process {
    int32_t pid;
    int exit_fd;     /* A pidfd, or -1. */
    bool is_refused; /* A descendant that may not be recorded. */
    bool has_ended;
    bool has_status;
    int wait_status;
};

/* A zeroed one is empty. */
struct attachment {
    struct attached_process *all; /* Those that the user named come first. */
    size_t count;
    size_t capacity;
    size_t named_count;
};

/* Takes the id of a process or of any of its threads. Call it before any descendant is added. */
bool attachment_add_named(struct attachment *attachment, int32_t id, struct error *error);
void attachment_deinit(struct attachment *attachment);

/* Adds the descendants that run now, but not the recorder. Returns whether any is new. */
bool attachment_add_descendants(struct attachment *attachment);

/*
 * Calls `take` for each process until one fails; with `takes_children`, also for the descendants,
 * until a listing has nothing new. What is born later must be followed by the backend itself.
 */
bool attachment_take_each(struct attachment *attachment, bool takes_children,
                          bool (*take)(void *context, struct attached_process *process,
                                       bool is_named, struct error *error),
                          void *context, struct error *error);

/* The pids of those that attachment_add_descendants would add, in memory that the caller frees. */
int32_t *attachment_list_descendants(const struct attachment *attachment, size_t *count);

size_t attachment_count_refused(const struct attachment *attachment);

/*
 * Calls `read` with a thread through which to read the process in /proc, and again with another if
 * that has ended meanwhile, and so read empty. Not at all if the process has ended or is refused.
 */
void attached_process_read(const struct attached_process *process,
                           void (*read)(void *context, struct thread_ids thread), void *context);

/* For a tracer, which is told a thread's status. */
void attachment_note_end(struct attachment *attachment, int32_t tid, int wait_status);

/* Looks which have ended, and returns whether all that are recorded have. */
bool attachment_update(struct attachment *attachment);

#endif
