/*
 * The roots of recorded processes that see other files than the recorder does. Each is kept open
 * with its mounts, so that debug files and perf maps can be read after the container has ended.
 */
#ifndef RECORD_CONTAINERS_H
#define RECORD_CONTAINERS_H

#include "process/machine.h"

struct containers {
    bool has_procfs;
    struct table roots; /* What tells a view of the files from others -> its descriptors */
};

void containers_init(struct containers *containers);
void containers_deinit(struct containers *containers);

/* A descriptor that lasts until deinit. -1 if the root is the recorder's own, or cannot be had. */
int container_root(struct containers *containers, int32_t tid);

/* What getpid gives the process; or failing that, the recorder's id for it. */
int32_t container_pid(const struct containers *containers, struct thread_ids thread);

#endif
