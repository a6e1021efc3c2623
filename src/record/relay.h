/*
 * Carries events from the thread that drains to the one that names and stores them. It takes no
 * lock, since the first has real-time priority and the second has not.
 *
 * Each side has its own store, so a string, binary or stack is defined before it is first used.
 */
#ifndef RECORD_RELAY_H
#define RECORD_RELAY_H

#include <semaphore.h>
#include <stdatomic.h>

#include "model/operation.h"
#include "stack/binary/binary.h"
#include "stack/raw_frame.h"

/* Strings and stacks are defined in the order of their ids. */
enum definition_kind {
    DEFINES_STRING, /* A struct slice follows. The bytes stay in the sender's store. */
    DEFINES_BINARY, /* A struct relayed_binary follows. */
    DEFINES_STACK,  /* A struct raw_frame follows for each frame. */
};

struct definition {
    uint32_t kind;
    uint32_t size; /* Of what follows. */
};

struct relayed_binary {
    uint32_t number;
    string_id name;
    enum binary_kind kind;
    struct held_file held;
    struct file_identity identity;
    int root_fd;
    uint32_t jitdump; /* Its number, or this binary's own if there is none. */
};

enum relayed_kind {
    RELAYS_SAMPLE,    /* A struct relayed_sample follows. */
    RELAYS_SIDE_BAND, /* A struct side_band. */
    RELAYS_OPERATION, /* A struct operation. */
};

/* Each event starts with this. */
struct relayed_head {
    enum relayed_kind kind;
    string_id path; /* The `path` of a sample, or the name of a descriptor or peer. */
};

/* `arg_count` arguments follow, any hidden value, and then the bytes of its two paths. */
struct relayed_sample {
    struct origin origin;
    int32_t cpu;
    string_id peer;
    uint16_t path_arg_size;
    uint16_t old_path_arg_size;
    uint8_t syscall;
    uint8_t arg_count;
    bool is_exit;
    bool has_hidden;
};

struct relay_batch {
    struct buffer definitions; /* To be read first. */
    struct buffer events;
};

enum {
    RELAY_SLOTS = 128, /* So 32 MiB of events can wait for symbols or for the disk. */
    FULL_BATCH_SIZE = 256 << 10,
};

struct relay {
    struct relay_batch slots[RELAY_SLOTS];
    sem_t posted;
    atomic_size_t sent;
    atomic_size_t finished;
    atomic_bool is_closed;
    size_t reclaimed;
};

void relay_init(struct relay *relay);
void relay_deinit(struct relay *relay);

/* For the sender. relay_send waits if all slots are taken, and leaves an empty batch. */
bool relay_is_idle(const struct relay *relay);
void relay_send(struct relay *relay, struct relay_batch *batch);
void relay_close(struct relay *relay);

/* For the receiver. relay_receive gives NULL after the time-out, and at the end. */
const struct relay_batch *relay_receive(struct relay *relay, uint64_t timeout);
void relay_finish_batch(struct relay *relay);
bool relay_has_ended(const struct relay *relay);

void batch_deinit(struct relay_batch *batch);

#endif
