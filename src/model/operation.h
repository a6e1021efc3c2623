/*
 * One finished piece of I/O. All that follows pairing deals in these, and never in a syscall's
 * registers. model/columns.h says which members the tables hold.
 */
#ifndef MODEL_OPERATION_H
#define MODEL_OPERATION_H

#include <errno.h>

#include "model/sample.h"

struct descriptor {
    int32_t fd;     /* Or UNKNOWN_ID. */
    string_id file; /* Empty if files were not asked for, or the entry was not seen. */
};

#define NO_DESCRIPTOR ((struct descriptor){UNKNOWN_ID, EMPTY_STRING})

/* A number that the input may not give. It is 0 then, so a zeroed one is unknown. */
struct optional {
    int64_t value;
    bool is_known;
};

static inline struct optional known_if(bool is_known, int64_t value)
{
    return (struct optional){is_known ? value : 0, is_known};
}

static inline struct optional known_id(int32_t id)
{
    return known_if(id != UNKNOWN_ID, id);
}

static inline struct optional known_name(string_id id)
{
    return known_if(id != EMPTY_STRING, id);
}

struct operation {
    const struct syscall *kind; /* A row of the syscall table that has a family. */
    struct origin origin;       /* Of its start; or of its end, if only that was seen. */
    int32_t cpu;
    struct descriptor descriptor; /* Of a copy, the destination. A path is a `file` alone. */
    struct descriptor source;     /* Of a copy, a rename or a link. Others have NO_DESCRIPTOR. */
    string_id peer;               /* Of a socket at either end, if it is known. */
    struct optional offset;       /* In the file. */
    struct optional disk;         /* Bytes that the kernel charged for storage. */
    struct optional requested;    /* Bytes asked for. */
    struct optional bytes;        /* Bytes moved. */
    struct optional duration;     /* Nanoseconds. */
    struct optional result;       /* Minus the errno, if it failed. No other number is negative. */
    bool has_entry;
    bool has_exit;
    bool is_synchronous; /* A write that waits for the device, as through O_DSYNC. */
    bool is_stream;      /* On a pipe, a socket or a terminal, so its time may be mere waiting. */
};

enum {
    LONGEST_WORK = 50000 /* Nanoseconds. A call on a stream that takes longer was waiting. */
};

static inline uint64_t operation_wait(const struct operation *operation)
{
    return operation->is_stream
               ? saturating_subtract((uint64_t)operation->duration.value, LONGEST_WORK)
               : 0;
}

/* 0 if it succeeded, and UNKNOWN_ID without a result. */
static inline int32_t operation_errno(const struct operation *operation)
{
    int64_t result = operation->result.value;
    return !operation->result.is_known ? UNKNOWN_ID
           : result < 0                ? (int32_t)(0 - (uint32_t)result)
                                       : 0;
}

static inline bool operation_succeeded(const struct operation *operation)
{
    return operation->result.is_known && operation->result.value >= 0;
}

/* What a result says of the bytes moved, for a kind that returns them. */
static inline struct optional bytes_in_result(struct optional result)
{
    return known_if(result.is_known, result.value > 0 ? result.value : 0);
}

/* Whether a result says that a signal came first. */
static inline bool is_interruption(int64_t result)
{
    enum {
        FIRST_RESTART_CODE = 512, /* The kernel's own, which a program never sees. */
        LAST_RESTART_CODE = 516,
    };
    return result == -EINTR || (result <= -FIRST_RESTART_CODE && result >= -LAST_RESTART_CODE);
}

/* Whether it achieved nothing, for a reason that depends on timing. */
static inline bool operation_is_retry(const struct operation *operation)
{
    return operation->result.value == -EAGAIN || is_interruption(operation->result.value);
}

#endif
