/*
 * Turns the samples of one input into operations: it joins each syscall's entry to its exit, thread
 * by thread, and names its files.
 *
 * An entry and an exit stay two operations if they may not belong together: a loss, another syscall
 * or the thread's end lies between them, their callers differ, or more was returned than asked for.
 */
#ifndef PROCESS_PAIRING_H
#define PROCESS_PAIRING_H

#include "model/sink.h"
#include "process/descriptors.h"

struct pairing {
    const struct store *store;
    struct sink sink;
    struct descriptors descriptors; /* Followed only if the sink wants files. */
    void (*watch)(void *watcher, const struct operation *operation); /* Sees them too; or NULL. */
    void *watcher;
    struct table threads;
    int32_t last_tid;
    uint32_t last_thread;
};

void pairing_init(struct pairing *pairing, struct store *store, struct health *health,
                  struct sink sink);

/* Gives the sink each entry that still waits for its exit, as a gap does, and frees all. */
void pairing_finish(struct pairing *pairing);

/* The more of a thread's syscalls it is given, the better it can tell a lost exit. */
struct sample_sink pairing_sink(struct pairing *pairing);

#endif
