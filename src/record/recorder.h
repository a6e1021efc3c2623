/*
 * The live source: records a process, through the kernel's tracepoints or through ptrace.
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
    MAX_STACK_SIZE = 65528, /* A record's size has 16 bits. */
};

enum backend {
    BACKEND_AUTO,
    BACKEND_PERF,
    BACKEND_PTRACE,
    BACKEND_COUNT,
};

extern const char *const backend_names[BACKEND_COUNT];

struct record_settings {
    enum backend backend;
    uint64_t duration; /* Nanoseconds; 0 for no limit. */

    /* Only for perf. */
    uint32_t stack_size; /* A multiple of 8. */
    size_t buffer_size;  /* For each processor; 0 for the best that fits. */
    bool never_throttles;
};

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
    struct store *store;
    struct health *health; /* Of this recording alone. */
    struct sink sink;
    struct recorder_hooks hooks;
};

struct record_outcome {
    bool could_throttle;
    bool is_abandoned; /* Under ptrace: the process that the user started has been killed. */
};

/* Settles BACKEND_AUTO. If it returns false, that is ptrace, and `cause` says why not perf. */
bool live_choose_backend(struct record_settings *settings, struct error *cause);

/* As target_fork, for a settled backend. Under ptrace, see ptrace/tracer_process.h next. */
bool live_fork(struct target *target, char *const *command, enum backend backend,
               struct error *error);

/*
 * Records until the target ends or is interrupted, or the time is up. Does not call the sink's
 * end_input. Fails only before the hooks's `begin`.
 */
bool live_record(const struct record_job *job, struct record_outcome *outcome, struct error *error);

/* After live_record: returns when a command has ended. */
void live_await(const struct record_job *job);

#endif
