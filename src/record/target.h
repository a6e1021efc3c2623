/* The process that is recorded: a command that starts as if from the shell, or one that runs. */
#ifndef RECORD_TARGET_H
#define RECORD_TARGET_H

#include <stdbool.h>
#include <stdint.h>

#include "util/error.h"

struct target {
    int32_t pid;
    int32_t parent_pid; /* Of a child. */
    bool is_child;
    int signal_fd; /* Call target_update when this or `exit_fd` is readable. */
    int exit_fd;   /* Or -1. */
    int gate_fd;   /* To a child that waits to exec; or -1. */
    bool has_ended;
    bool is_interrupted; /* Attached, and told to stop. */
    int wait_status;     /* Of a child that has ended. */
    int exec_error;      /* The errno, if the command could not be run. */
};

/*
 * Call one of these before any other thread starts, and target_deinit even if it fails. From then
 * on, the signals that ask a program to stop or reload go to the child, or end an attachment.
 * `command` must be the end of this process's own arguments. For a child that is to be traced,
 * `confine` runs in it just before the exec, and returns 0 or an errno. Otherwise it is NULL.
 */
bool target_fork(struct target *target, char *const *command, int (*confine)(void),
                 struct error *error);
bool target_attach(struct target *target, int32_t pid, struct error *error);

/* A child that was never released ends without running anything. */
void target_deinit(struct target *target);

/* Lets the child go on to its exec. */
void target_release(struct target *target);

/* Waits until a released child has run the command, or has failed to. */
bool target_has_started(struct target *target, char *const *command, struct error *error);

/* For a process that leaves the release to another. */
void target_close_gate(struct target *target);

/* Deals with the signals that have come, and sees whether the process has ended. */
void target_update(struct target *target);

/* Returns when a child has ended. */
void target_await(struct target *target);

#endif
