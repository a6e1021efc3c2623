/* Sums per key. Its memory grows with distinct keys, not with events. */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "model/call.h"
#include "model/histogram.h"

enum weight {
    WEIGHT_BYTES,     /* Really moved. */
    WEIGHT_REQUESTED, /* Bytes asked for. */
    WEIGHT_CALLS,     /* Calls, or samples. */
    WEIGHT_TIME,      /* Nanoseconds from entry to exit. */
    WEIGHT_ERRORS,
    WEIGHT_PERIOD,       /* For events chosen by name. --weight does not offer it. */
    WEIGHT_FAILED_OPENS, /* Likewise. The rows that have it are of opens, and have no other. */
    WEIGHT_COUNT,
};

extern const char *const weight_names[WEIGHT_COUNT];

/* What --by can list. */
enum part {
    PART_COMM,
    PART_PID,
    PART_TID,
    PART_SYSCALL,
    PART_FD,
    PART_FILE,
    PART_STACK,
    PART_COUNT,
};

extern const char *const part_names[PART_COUNT];

/* Parts that the profile does not keep are 0. */
struct profile_key {
    string_id activity; /* The name of the syscall or event. Always kept. */
    string_id comm;
    int32_t pid; /* These three may be UNKNOWN_ID. */
    int32_t tid;
    int32_t fd;
    string_id file; /* Empty if the call has no descriptor, or its entry was not seen. */
    stack_id stack;
};

struct profile_row {
    struct profile_key key;
    uint64_t weights[WEIGHT_COUNT]; /* Each stops at SUM_LIMIT. */
    struct size_histogram sizes;    /* Of the bytes moved; for a call with no exit, asked for. */
    enum weight shown;              /* The one that the selection asks for. */
    uint16_t syscall;               /* Its index, if `is_call`. */
    bool is_call;

    /* Asked for by calls with no exit, until it is known whether exits were recorded at all. */
    uint64_t unanswered;
};

struct profile {
    struct profile_row *rows;
    size_t row_count;
    size_t row_capacity;
    /* Most stacks have one row, which needs no hashing. Both give its index plus 1. */
    uint32_t *first_rows; /* By stack id. */
    size_t first_row_capacity;
    struct table other_rows; /* struct profile_key -> uint32_t */
    struct arena histogram_memory;
    unsigned parts; /* 1 << part, for each part that is kept */
};

void profile_init(struct profile *profile, unsigned parts);
void profile_deinit(struct profile *profile);

void profile_clear(struct profile *profile);

static inline bool profile_keeps(const struct profile *profile, enum part part)
{
    return profile->parts & 1U << part;
}

/* The row to add to, zeroed if new. Valid until the next call. */
struct profile_row *profile_row_for(struct profile *profile, string_id activity,
                                    const struct origin *origin, struct descriptor descriptor);

#endif
