/*
 * Wakes the reader when a ring fills, and holds the program back if the reader falls behind.
 *
 * Each processor has a guard: a real-time thread that is pinned to it, and woken by its ring. While
 * the ring is over half full the guard keeps the processor, so nothing there can write more. Unlike
 * a stop signal, the program cannot tell this from a busy machine. It does the same when a new
 * binary is mapped, until the reader has opened that, since it may be gone a moment later.
 * Without the right to real-time priority, guards only wake the reader.
 */
#ifndef RECORD_PERF_THROTTLE_H
#define RECORD_PERF_THROTTLE_H

#include <pthread.h>

#include "record/perf/rings.h"

/* The guards point at it, so it must not be moved. */
struct throttle {
    int wake_fd; /* An eventfd. The reader waits for it, and empties it. */
    int stop_fd;
    bool is_real_time;
    pthread_t helper;
    struct guard *guards;
    size_t guard_count;
};

/*
 * The calling thread is the reader, and gets the highest priority. `helper` is a thread that the
 * reader may have to wait for. Call throttle_stop even if this fails, and before `helper` ends.
 */
bool throttle_start(struct throttle *throttle, const struct rings *rings, pthread_t helper,
                    bool may_hold, struct error *error);
void throttle_stop(struct throttle *throttle);

#endif
