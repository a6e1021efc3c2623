/* What could not be seen in the input. A zeroed one means that nothing is missing. */
#ifndef MODEL_HEALTH_H
#define MODEL_HEALTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "model/cut.h"
#include "util/error.h"
#include "util/number.h"

enum {
    HEALTH_MAX_EXAMPLES = 5
};

enum symbol_problem {
    UNREAD_DEBUG_DATA, /* It is there, or is named, and cannot be used. */
    UNSURE_SYMBOLS,    /* They may be those of other code. */
    SYMBOL_PROBLEM_COUNT,
};

/* The first distinct ones, then one that says that there are more. An empty one ends them. */
struct warnings {
    struct error all[HEALTH_MAX_EXAMPLES + 2];
};

/* Why names may be missing. */
struct naming_gaps {
    uint64_t opens;
    uint64_t opens_without_name;
    uint64_t opens_without_exit;
    bool has_closes;
    bool misses_closes; /* A number came back that no recorded call had released. */
    bool needs_pids;
    bool has_unnamed_streams; /* A file without a name became a standard stream. */
};

/* What the filter of an export could not judge. An amount is in bytes, or an event's period. */
struct unjudged {
    uint64_t dropped_calls;
    uint64_t dropped_amount;
    uint64_t kept_calls;
    uint64_t kept_amount;
};

/* I/O that a program really did, in a way that its recorder cannot follow. */
struct unseen_io {
    bool has_io_uring;
    bool has_aio;
    bool has_mapped;
    uint64_t unanswered_requests; /* Their results were not seen. */
    uint64_t polled_requests; /* A kernel thread took them from the ring, so they lack stacks. */
};

/* Bytes that the kernel charged the recorded threads for storage. */
struct disk_proof {
    uint64_t charged;
    uint64_t explained; /* The part that operations have. */
    uint64_t at_exec;   /* The part for loading programs. */
};

static inline uint64_t unexplained_disk(const struct disk_proof *disk)
{
    return saturating_subtract(disk->charged, saturating_add(disk->explained, disk->at_exec));
}

struct health {
    /* Of all the input, whatever is selected. */
    uint64_t events;
    uint64_t lost_events;
    uint64_t lost_chunks; /* From perf's warnings in text, which may not count events. */
    double lost_percent;  /* The highest share that such a warning gave. */
    uint64_t unreadable;  /* Places: runs of lines, records, cut ends. */
    struct error examples[HEALTH_MAX_EXAMPLES]; /* The first of those places. */
    uint64_t open_ends;     /* Texts that end inside a stack, after a whole frame. */
    uint64_t unsure_leaves; /* Samples where written data cannot be told from the leaf frame. */

    /* Binaries that frames lie in, and that are missing or have changed. */
    uint64_t absent_binaries;
    struct error absent_examples[HEALTH_MAX_EXAMPLES];
    struct warnings symbol_problems[SYMBOL_PROBLEM_COUNT];
    struct cuts cuts;
    uint64_t undated_addresses; /* Frames whose address a perf map gives to several functions. */
    uint64_t foreign_dumps; /* Stack dumps from a kind of processor that cannot be unwound here. */
    char foreign_arch[32];

    /* Only from `syscollapse record`. */
    uint64_t live_recordings;
    uint64_t bpf_recordings;
    uint64_t ptrace_recordings; /* Their times include the stops. */
    uint64_t counted_events;    /* The kernel's own count: arrived and lost. */
    uint64_t compat_programs;   /* 32-bit programs, whose calls are not recorded. */
    uint64_t setuid_programs;   /* perf stops recording an exec that gains privileges. */
    uint64_t demoted_programs;  /* Under ptrace, they did not get the privileges of their files. */
    uint64_t refused_tracers;   /* Calls of ptrace that failed, since only one tracer is allowed. */
    uint64_t outliving_processes; /* Still running when the command ended. */
    uint64_t stopped_early;       /* Commands that --duration cut short. */
    uint64_t interrupted_runs;    /* `record` was told to stop while the program ran. */
    uint64_t uninterrupted_runs;  /* It was not. Format version 1 has neither. */
    uint64_t attachments;
    uint64_t attachment_limit;     /* Nanoseconds: the --duration that ended them. */
    uint64_t unfollowed_processes; /* Descendants that were running already, and not recorded. */
    uint64_t narrowed_recordings;  /* Made with --only. */
    char unknown_runtime[48];      /* The last whose frames cannot be read, as in "Python 3.8". */
    struct unseen_io unseen;
    struct disk_proof disk;
    bool exit_statuses[UINT8_MAX + 1]; /* Those that the commands gave, as a shell numbers them. */

    uint64_t text_inputs;   /* perf's text shows losses only with --show-lost-events. */
    uint64_t folded_inputs; /* Folded stacks never show losses. */
    uint64_t baseline_inputs;
    bool retries_left_out;     /* A baseline dropped calls that gave EAGAIN or EINTR. */
    bool wake_ups_left_out;    /* A baseline dropped calls on eventfds or timerfds. */
    uint64_t narrowed_exports; /* Databases that hold a selection of their inputs. */
    struct unjudged unjudged;
    uint64_t skipped_titles; /* Lines of other text above folded stacks. */
    uint64_t rounded_down;   /* The fractions that folded stacks lost, if rounding matters. */
    uint64_t rounded_up;
    struct naming_gaps naming;

    /* Of the selected calls and samples. */
    uint64_t selected;
    uint64_t truncated_stacks;
    uint64_t missing_stacks;
    uint64_t unpaired_calls;
    uint64_t unsampled_events; /* perf counted them, and by design kept none. */
    bool has_counted_syscalls; /* In a :S group, they got the stacks of its leader. */
};

/* Counts one unreadable place. The text names the file, the line or offset, and the cause. */
void health_add_unreadable(struct health *health, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void health_add_absent_binary(struct health *health, const char *name, const char *cause);

/* The text is a whole warning. */
void health_add_symbol_problem(struct health *health, enum symbol_problem kind, const char *format,
                               ...) __attribute__((format(printf, 3, 4)));

void health_add_unknown_runtime(struct health *health, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* From a list such as "0,139". */
void health_add_exit_statuses(struct health *health, struct slice list);

bool health_has_loss(const struct health *health);

/* Whether the input has the calls by which files get their names. */
bool health_has_opens(const struct health *health);

#endif
