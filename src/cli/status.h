/* Exit statuses. They are part of the interface: see docs/usage.md. */
#ifndef CLI_STATUS_H
#define CLI_STATUS_H

enum exit_status {
    STATUS_DONE = 0,
    STATUS_FAILED = 2,
    STATUS_INCOMPLETE = 3,
};

#endif
