/* The bytes that vectored calls ask for and move, which are in the program's memory. */
#ifndef RECORD_BPF_KERNEL_SIZES_H
#define RECORD_BPF_KERNEL_SIZES_H

#include "record/bpf/kernel/tasks.h"

enum {
    VECTOR_ARG = 1, /* Of iovecs or of messages, or a single message. */
    COUNT_ARG = 2,
    MAX_PIECES = 1024, /* IOV_MAX */
    UNREADABLE = -1,
};

struct user_iovec {
    uint64_t base;
    uint64_t length;
};

/* As struct mmsghdr. A lone message ends before `moved`. */
struct user_message {
    uint64_t name[2];
    uint64_t pieces;
    uint64_t piece_count;
    uint64_t control[3];
    uint32_t moved;
};

struct size_sum {
    uint64_t address;
    int64_t total; /* Or UNREADABLE. */
    uint64_t moved;
    uint64_t moved_count; /* How many of the messages were moved. */
    uint64_t message_size;
};

static __always_inline void add_size(struct size_sum *sum, uint64_t size)
{
    uint64_t total = (uint64_t)sum->total + size;
    sum->total = size > INT64_MAX || total > INT64_MAX ? INT64_MAX : (int64_t)total;
}

GLOBAL int add_piece(struct size_sum *sum, uint64_t index)
{
    struct user_iovec piece;
    if (!sum)
        return false;
    if (bpf_probe_read_user(&piece, sizeof piece, as_pointer(sum->address + index * sizeof piece)))
        return sum->total = UNREADABLE, false;
    add_size(sum, piece.length);
    return true;
}

static long next_piece(uint32_t index, struct size_sum *sum)
{
    return !add_piece(sum, index);
}

/* The kernel refuses more than IOV_MAX before it looks at any. */
static __always_inline int64_t size_of_vector(uint64_t address, uint64_t count)
{
    struct size_sum sum = {.address = address};
    bpf_loop(count > MAX_PIECES ? 0 : (uint32_t)count, next_piece, &sum, 0);
    return sum.total;
}

GLOBAL int add_message(struct size_sum *sum, uint64_t index)
{
    struct user_message message = {0};
    if (!sum)
        return false;
    uint64_t size = opaque(sum->message_size);
    bool is_read =
        size <= sizeof message &&
        !bpf_probe_read_user(&message, (uint32_t)size, as_pointer(sum->address + index * size));
    int64_t capacity = is_read ? size_of_vector(message.pieces, message.piece_count) : UNREADABLE;
    if (capacity == UNREADABLE)
        return sum->total = UNREADABLE, false;
    add_size(sum, (uint64_t)capacity);
    /* With MSG_TRUNC the length is the datagram's, even if less was copied. */
    if (sum->moved_count) {
        sum->moved_count--;
        sum->moved += message.moved < capacity ? message.moved : (uint64_t)capacity;
    }
    return true;
}

static long next_message(uint32_t index, struct size_sum *sum)
{
    return !add_message(sum, index);
}

/* Fills in what the thread's record says of sizes. It must have its result. */
GLOBAL int measure_vectors(struct thread_state *thread, uint32_t form)
{
    if (!thread)
        return 0;
    struct call_record *record = &thread->call;
    struct size_sum sum = {thread->args[VECTOR_ARG],
                           .message_size = offsetof(struct user_message, moved)};
    uint32_t count = 1;
    if (form == SIZE_IN_MESSAGES) {
        sum.message_size = sizeof(struct user_message);
        sum.moved_count = record->result > 0 ? (uint64_t)record->result : 0;
        count = (uint32_t)thread->args[COUNT_ARG];
    }
    if (form == SIZE_IN_VECTOR)
        sum.total = size_of_vector(sum.address, thread->args[COUNT_ARG]);
    else
        bpf_loop(count < MAX_PIECES ? count : MAX_PIECES, next_message, &sum, 0);
    record->requested = (uint64_t)sum.total;
    if (form == SIZE_IN_MESSAGES)
        record->message_bytes = sum.moved;
    record->head.flags |= sum.total != UNREADABLE ? CALL_HAS_REQUESTED : 0;
    record->head.flags |= form == SIZE_IN_MESSAGES && !sum.moved_count ? CALL_HAS_MESSAGE_BYTES : 0;
    return 0;
}

#endif
