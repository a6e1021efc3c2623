/* Exit statuses. They are part of the interface: see docs/usage.md. */
#ifndef CLI_STATUS_H
#define CLI_STATUS_H

enum exit_status {
    STATUS_DONE = 0,
    STATUS_REGRESSION = 1,
    STATUS_FAILED = 2,
    STATUS_INCOMPLETE = 3,

    /* `record` returns its command's status, so its own failures are those of env. */
    STATUS_RECORDER_FAILED = 125,
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128, /* Plus the signal. */

    STATUS_NEEDS_USAGE = -1, /* For main to print the usage, and fail. */
};

#endif
