/* The thread that unpacks relayed events, names their frames, and pairs them for the sink. */
#ifndef RECORD_RECEIVER_H
#define RECORD_RECEIVER_H

#include "record/definitions.h"

struct receiver {
    struct relay *relay;
    const struct record_job *job;
    struct sample_sink samples;
    struct definitions known;
    const struct event_type *types[SYSCALL_LIMIT][SYSCALL_EXIT + 1];
};

/* Declares the events to the sink. */
void receiver_init(struct receiver *receiver, struct relay *relay, const struct record_job *job);
void receiver_deinit(struct receiver *receiver);

/* For pthread_create. Until the relay ends, it owns the job's store, health and sink. */
void *receiver_run(void *context);

#endif
