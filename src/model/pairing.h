/* Joins each syscall entry to its exit, thread by thread. */
#ifndef MODEL_PAIRING_H
#define MODEL_PAIRING_H

#include "model/event.h"

/* One syscall. At least one of its entry and its exit was seen. */
struct call {
    const struct syscall *syscall;
    struct origin origin; /* The entry's, or else the exit's. */
    uint64_t args[SYSCALL_MAX_ARGS];
    int64_t result;
    uint64_t duration; /* Nanoseconds, or UNKNOWN_TIME. */
    bool has_entry;
    bool has_args;
    bool has_exit;
    bool has_result;
};

struct call_sink {
    /* The call is valid only during the call. */
    void (*take)(void *context, const struct call *call);
    void *context;
};

struct pairing {
    struct call_sink sink;
    struct table threads; /* tid -> struct call, waiting for its exit if has_entry is set */
    int32_t last_tid;
    uint32_t last_thread;
};

void pairing_init(struct pairing *pairing, struct call_sink sink);
void pairing_deinit(struct pairing *pairing);

/* Takes the entry or exit of a syscall in the table. */
void pairing_take(struct pairing *pairing, const struct event *event);

/* Gives up on every waiting entry: at the end of an input, and where events were lost. */
void pairing_flush(struct pairing *pairing);

#endif
