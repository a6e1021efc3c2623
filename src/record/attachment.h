/* The running processes that -p names, and with --children their descendants. */
#ifndef RECORD_ATTACHMENT_H
#define RECORD_ATTACHMENT_H

#include "model/sample.h"
#include "util/error.h"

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

/* The pids of those that it would add, in memory that the caller frees. */
int32_t *attachment_list_descendants(const struct attachment *attachment, size_t *count);

size_t attachment_count_refused(const struct attachment *attachment);

/* A thread to read the process through. Its tid is UNKNOWN_ID if it has ended or is refused. */
struct thread_ids attached_thread(const struct attached_process *process);

/* For a tracer, which is told a thread's status. */
void attachment_note_end(struct attachment *attachment, int32_t tid, int wait_status);

/* Looks which have ended, and returns whether all that are recorded have. */
bool attachment_update(struct attachment *attachment);

#endif
