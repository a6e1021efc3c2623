/* The thread that unpacks relayed events, names their frames, and pairs them for the sink. */
#ifndef RECORD_RECEIVER_H
#define RECORD_RECEIVER_H

#include "record/recorder.h"
#include "record/relay.h"

struct receiver {
    struct relay *relay;
    const struct record_job *job;
    struct sample_sink samples;
    struct binaries binaries;
    const struct event_type *types[SYSCALL_LIMIT][SYSCALL_EXIT + 1];

    /* By the sender's ids and numbers. */
    string_id *strings;
    stack_id *stacks;
    uint32_t *own_numbers; /* Of the binaries. */
    size_t string_count, string_capacity, stack_count, stack_capacity, binary_capacity;

    struct table named;      /* struct raw_frame -> struct stack */
    struct table jit_frames; /* frame_id -> struct binary * */
    struct arena named_frames;
    frame_id *frames;
    size_t frame_capacity;
};

/* Declares the events to the sink. */
void receiver_init(struct receiver *receiver, struct relay *relay, const struct record_job *job);
void receiver_deinit(struct receiver *receiver);

/* For pthread_create. Until the relay ends, it owns the job's store, health and sink. */
void *receiver_run(void *context);

#endif
