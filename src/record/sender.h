/* Packs events for the relay. Their stacks are the raw ones of an unwinder. */
#ifndef RECORD_SENDER_H
#define RECORD_SENDER_H

#include "record/relay.h"
#include "stack/unwind/unwinder.h"

struct sender {
    struct relay *relay;
    const struct binaries *binaries;
    const struct raw_stacks *raw;
    struct relay_batch batch;
    struct buffer kept;
    uint64_t sent_bytes; /* Of events. An offset counts on from there into the batch. */

    /* What the receiver has been told. */
    uint32_t string_count;
    uint32_t stack_count;
    bool *has_binary;
    size_t binary_capacity;
};

void sender_init(struct sender *sender, struct relay *relay, const struct unwinder *unwinder);
void sender_deinit(struct sender *sender);

/* These return the event's offset. Of a sample, `type` is not used, and `syscall` must be set. */
uint64_t sender_add_sample(struct sender *sender, const struct sample *sample,
                           enum syscall_phase phase);
uint64_t sender_add_side_band(struct sender *sender, const struct side_band *side_band);
uint64_t sender_add_descriptor(struct sender *sender, struct thread_ids thread, int32_t fd,
                               enum inherited_state state, uint32_t flags);
uint64_t sender_add_operation(struct sender *sender, const struct operation *operation);

/* Sets the `path` of an event that has not been sent yet. */
void sender_set_path(struct sender *sender, uint64_t offset, struct slice path);

/* Sends the events before an offset; but while the receiver is busy, only enough for a full batch.
 */
void sender_offer(struct sender *sender, uint64_t before);

/* Sends what there is, even nothing, so that the receiver knows that recording has begun. */
void sender_announce(struct sender *sender);

void sender_flush(struct sender *sender);

#endif
