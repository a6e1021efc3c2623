/* A way to record. Each is a folder here, and a row of the table in choice.c. */
#ifndef RECORD_BACKEND_H
#define RECORD_BACKEND_H

#include <pthread.h>

#include "record/held_files.h"
#include "record/mapped_io.h"
#include "record/recorder.h"
#include "record/sender.h"
#include "runtime/runtimes.h"

/* What every backend is given. It belongs to the capturing thread, and must not be moved. */
struct capture {
    const struct record_job *job;
    struct record_outcome *outcome;
    struct store store;
    struct health health; /* For the counts that only the backend knows. */
    struct raw_stacks raw;
    struct machine machine; /* Its unwinder gives stacks in `raw`. */
    struct held_files held;
    struct runtimes runtimes;
    struct sender sender;
    struct mapped_io mapped; /* For a backend that does not record page faults. */
    pthread_t receiving;     /* The thread at the other end of the sender. */
};

/* Whether to stop. Call it when all that has happened so far has been captured. */
bool capture_is_over(struct capture *capture, uint64_t elapsed);

/*
 * Counts the descendants of an attachment that are not recorded. One that was born recorded has
 * been reported, even if it has ended since; `catch_up` must tell the machine of all such reports.
 */
void capture_count_unfollowed(struct capture *capture, void (*catch_up)(void *context),
                              void *context);

/* Only `name` and `capture` must be set. */
struct backend {
    const char *name;
    /*
     * Runs before the target is forked. It fails with "CAUSE; REMEDY". If the only way to know is
     * to set something up, it leaves that in `*loaded`, for the job and then for `unload`.
     */
    bool (*is_allowed)(const struct record_settings *settings, void **loaded, struct error *error);
    void (*unload)(void *loaded);
    bool (*names_files)(struct error *error); /* On this kernel. It fails in the same form. */

    bool sees_all_channels; /* Else it sees only syscalls. */

    /* Runs on the capturing thread, before any other has started. */
    void (*prepare)(const struct record_job *job);
    /*
     * Releases the target or attaches to it, and sends its events until capture_is_over.
     * It may fail only before it has offered any to the relay.
     */
    bool (*capture)(struct capture *capture, struct error *error);

    /* These three are for a command, and not for an attachment. */
    int (*confine)(const struct record_settings *settings); /* See struct confinement. */
    /* Has `record` called in another process, and gives its status. Both processes return. */
    bool (*host)(struct target *target, int (*record)(void *context), void *context, int *status,
                 struct error *error);
    void (*await)(struct target *target); /* In place of target_await. */
};

#endif
