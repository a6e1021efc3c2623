/*
 * Records a process, through one of the backends of backend.h.
 *
 * One thread takes the events and unwinds their stacks. All that can be slow, which is reading
 * symbols and whatever the sink does, happens on a second.
 */
#ifndef RECORD_RECORDER_H
#define RECORD_RECORDER_H

#include "model/health.h"
#include "model/sink.h"
#include "record/target.h"

enum {
    DEFAULT_STACK_SIZE = 32 << 10,
    MAX_STACK_SIZE = 65528,    /* A record's size has 16 bits. */
    MIN_RING_SIZE = 256 << 10, /* This fits what the kernel lets anyone lock. */
    MAX_RING_SIZE = 1 << 30,
};

struct record_settings {
    const struct backend *backend; /* NULL for `auto`. */
    uint64_t duration;             /* Nanoseconds; 0 for no limit. */
    bool takes_children;           /* Attaches to the descendants that already run, too. */
    bool waits;                    /* Goes on until every recorded process has ended. */
    bool is_narrowed;
    bool is_wanted[SYSCALL_LIMIT]; /* By syscall_index. Others are followed only to name files. */

    /* Not for ptrace. */
    uint32_t stack_size; /* A multiple of 8. Only perf copies stacks of a fixed size. */
    size_t buffer_size;  /* For each processor; 0 for the best that fits. */
    bool never_throttles;
};

bool wants_channel(const struct record_settings *settings, enum channel channel);

/* Whether a recorder that follows descriptors by their calls must see this one. */
bool needs_syscall(const struct record_settings *settings, const struct syscall *syscall);

/* Whether every call that moves a position is recorded, so that positions can be followed. */
bool records_all_moves(const struct record_settings *settings);

/* For whoever stores the recording. These are called on the sink's thread. */
struct recorder_hooks {
    void (*begin)(void *context); /* The process runs, and all of its calls are being recorded. */
    void (*checkpoint)(void *context); /* A few times a second, while events come. */
    /* At the end, for each JIT frame: the frame that it has turned out to be. */
    void (*replace_frame)(void *context, frame_id id, frame_id named);
    void *context;
};

struct record_job {
    struct target *target; /* A child must not have been released yet. */
    char *const *command;  /* NULL if it is attached. */
    struct record_settings settings;
    void *loaded; /* From the choice of its backend. */
    struct store *store;
    struct health *health; /* Of this recording alone. */
    struct sink sink;
    struct recorder_hooks hooks;
};

struct record_outcome {
    const char *advice; /* On how the next recording could be better; or NULL. */
    bool is_timed_out;
    bool is_abandoned; /* The process that the user started was killed, and this is its tracer. */
};

/*
 * Records until the target ends (with `waits`, until its descendants have too) or is interrupted,
 * or the time is up. Does not call the sink's end_input. Fails only before the hooks's `begin`.
 */
bool record_process(const struct record_job *job, struct record_outcome *outcome,
                    struct error *error);

#endif
