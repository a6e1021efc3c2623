/*
 * Joins each syscall entry to its exit, thread by thread. Where there is reason to doubt that the
 * two belong together, each becomes a call of its own.
 */
#ifndef PROCESS_PAIRING_H
#define PROCESS_PAIRING_H

#include "process/call.h"
#include "process/descriptors.h"

struct call_sink {
    /* The call is valid only during the call. */
    void (*take)(void *context, const struct call *call);
    void *context;
};

struct pairing {
    const struct store *store;
    struct call_sink sink;
    struct descriptors *descriptors;
    struct table threads;
    int32_t last_tid;
    uint32_t last_thread;
};

/* `descriptors` is kept up to date, and names the calls' files. It may be NULL. */
void pairing_init(struct pairing *pairing, const struct store *store, struct call_sink sink,
                  struct descriptors *descriptors);
void pairing_deinit(struct pairing *pairing);

/*
 * Takes any event. The more of a thread's syscalls it sees, the better it can tell a lost exit.
 * Returns whether the event is the first of a call, which the sink gets now or later.
 */
bool pairing_take(struct pairing *pairing, const struct event *event);

/* Gives up on every waiting entry, at the end of an input. */
void pairing_flush(struct pairing *pairing);

#endif
