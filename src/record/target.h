/* What is recorded: a command that starts as if from the shell, or processes that run. */
#ifndef RECORD_TARGET_H
#define RECORD_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#include "record/attachment.h"

struct record_settings;

/* `apply` runs in a child just before its exec, and returns 0 or an errno. It may be NULL. */
struct confinement {
    int (*apply)(const struct record_settings *settings);
    const struct record_settings *settings;
};

struct target {
    int32_t pid;        /* Of an attachment, the first. */
    int32_t parent_pid; /* Of a child. */
    bool is_child;
    struct attachment attached;
    int signal_fd;  /* Call target_update when this is readable; for an attachment, regularly. */
    int stop_fd;    /* An eventfd, so that a tracer's process learns what its parent passed on. */
    int gate_fd;    /* To a child that waits to exec; or -1. */
    bool has_ended; /* Of an attachment, all have. */
    bool is_interrupted; /* Told to stop, with no running child to pass that on to. */
    int wait_status;     /* Of a child that has ended. */
    int exec_error;      /* The errno, if the command could not be run. */
};

/*
 * Call one of these before any other thread starts, and target_deinit even if it fails. From then
 * on, the signals that ask a program to stop or reload go to the child, or end an attachment.
 * `command` must be the end of this process's own arguments. Only a child that is to be traced
 * has a confinement.
 */
bool target_fork(struct target *target, char *const *command, struct confinement confinement,
                 struct error *error);
bool target_attach(struct target *target, const int32_t *pids, size_t count, struct error *error);

/* A child that was never released ends without running anything. */
void target_deinit(struct target *target);

/* Lets the child go on to its exec. */
void target_release(struct target *target);

/* Waits until a released child has run the command, or has failed to. */
bool target_has_started(struct target *target, char *const *command, struct error *error);

/* For a process that leaves the release to another. */
void target_close_gate(struct target *target);

/* Deals with the signals that have come, and sees whether the target has ended. */
void target_update(struct target *target);

/* Whether a signal asked the recorder to stop while the target ran. */
bool target_was_told_to_stop(const struct target *target);

/* Returns when a child has ended. */
void target_await(struct target *target);

#endif
