/* Sums per key. Its memory grows with distinct keys, not with events. */
#ifndef MODEL_PROFILE_H
#define MODEL_PROFILE_H

#include "model/event.h"

enum weight {
    WEIGHT_BYTES,     /* Really moved. */
    WEIGHT_REQUESTED, /* Bytes asked for. */
    WEIGHT_CALLS,     /* Calls, or samples. */
    WEIGHT_TIME,      /* Nanoseconds from entry to exit. */
    WEIGHT_ERRORS,
    WEIGHT_PERIOD, /* For events chosen by name. --weight does not offer it. */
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
    stack_id stack;
};

struct profile_row {
    uint64_t weights[WEIGHT_COUNT]; /* Each stops at SUM_LIMIT. */
    enum weight shown;              /* The one that the selection asks for. */

    /* Asked for by calls with no exit, until it is known whether exits were recorded at all. */
    uint64_t unanswered;
    const struct syscall *syscall; /* NULL for an event chosen by name. */
};

struct profile {
    struct table rows;
    unsigned parts; /* 1 << part, for each part that is kept */
};

void profile_init(struct profile *profile, unsigned parts);
void profile_deinit(struct profile *profile);

static inline bool profile_keeps(const struct profile *profile, enum part part)
{
    return profile->parts & 1U << part;
}

/* The row to add to, zeroed if new. Valid until the next call. */
struct profile_row *profile_row_for(struct profile *profile, string_id activity,
                                    const struct origin *origin, int32_t fd);

static inline uint32_t profile_size(const struct profile *profile)
{
    return profile->rows.count;
}

static inline const struct profile_key *profile_key(const struct profile *profile, uint32_t index)
{
    return (const void *)table_key(&profile->rows, index).data;
}

static inline struct profile_row *profile_row(const struct profile *profile, uint32_t index)
{
    return table_value(&profile->rows, index);
}

#endif
