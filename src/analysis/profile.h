/* Sums per key. Its memory grows with distinct keys, not with events. */
#ifndef ANALYSIS_PROFILE_H
#define ANALYSIS_PROFILE_H

#include "model/sum.h"
#include "util/packed_table.h"

/* What --by can list. */
enum part {
    PART_COMM,
    PART_PID,
    PART_TID,
    PART_SYSCALL,
    PART_FD,
    PART_FILE,
    PART_STACK,
    PART_FOLDER, /* It needs PART_FILE. */
    PART_PEER,
    PART_ERRNO,
    PART_COUNT,
};

extern const char *const part_names[PART_COUNT];

/* In a set of parts: also tell calls apart by `source_file` and `trait`. */
#define KEEPS_DETAILS (1U << PART_COUNT)
/* Likewise, but only copies, and only by `source_file`. */
#define KEEPS_COPY_SOURCES (KEEPS_DETAILS << 1)

enum trait {
    TRAIT_NONE,
    TRAIT_RETRY, /* Calls that gave EAGAIN, or that a signal interrupted. */
    /* In a profile of differences, each stack is split into these. */
    TRAIT_UNCHANGED,
    TRAIT_GROWN,
    TRAIT_SHRUNK,
};

/* Parts that the profile does not keep are 0. */
struct profile_key {
    string_id activity; /* The name of the syscall or event. Always kept. */
    string_id comm;
    int32_t pid; /* These three may be UNKNOWN_ID. */
    int32_t tid;
    int32_t fd;
    string_id file; /* Empty if the call has no descriptor, or its entry was not seen. */
    stack_id stack;
    string_id source_file; /* Of a copy, a rename or a link. */
    uint32_t trait;
    string_id peer;
    int32_t error; /* As in struct sum. */
};

struct profile_row {
    struct profile_key key;
    uint64_t weights[WEIGHT_COUNT]; /* Each stops at SUM_LIMIT. */
    uint64_t waited;                /* As in struct sum. */
    enum weight shown;              /* The one that the selection asks for. */
    uint16_t syscall;               /* Its index, if `is_call`. */
    bool is_call;

    /* Asked for by calls with no exit, until it is known whether exits were recorded at all. */
    uint64_t unanswered;
};

struct profile {
    struct packed_table rows;       /* Of struct profile_row. A row's number is its id. */
    struct homes by_stack, by_file; /* Where either is distinct, it mostly has few rows. */
    /* Rows are settled as they are read, and for good only if more is added. */
    bool is_settled;
    bool counts_unanswered[SYSCALL_LIMIT];
    uint64_t bound; /* No weight of all rows together is more than twice this. */
    unsigned parts; /* 1 << part, for each part that is kept */
};

void profile_init(struct profile *profile, unsigned parts);
void profile_deinit(struct profile *profile);

void profile_clear(struct profile *profile);

/* Frees what is needed only to add to it. */
void profile_close(struct profile *profile);

static inline bool profile_keeps(const struct profile *profile, enum part part)
{
    return profile->parts & 1U << part;
}

/* Without details, peer and error. */
static inline struct profile_key profile_key_of(const struct profile *profile, string_id activity,
                                                const struct origin *origin,
                                                struct descriptor descriptor)
{
    return (struct profile_key){
        .activity = activity,
        .comm = profile_keeps(profile, PART_COMM) ? origin->comm : 0,
        .pid = profile_keeps(profile, PART_PID) ? origin->pid : 0,
        .tid = profile_keeps(profile, PART_TID) ? origin->tid : 0,
        .fd = profile_keeps(profile, PART_FD) ? descriptor.fd : 0,
        .file = profile_keeps(profile, PART_FILE) ? descriptor.file : 0,
        .stack = profile_keeps(profile, PART_STACK) ? origin->stack : 0,
    };
}

/* Adds all of `amounts` but its key and its weights. */
static inline void profile_row_add_rest(struct profile_row *row, const struct profile_row *amounts)
{
    row->unanswered = saturating_add(row->unanswered, amounts->unanswered);
    row->waited = saturating_add(row->waited, amounts->waited);
    row->shown = amounts->shown;
    row->syscall = amounts->syscall;
    row->is_call = amounts->is_call;
}

/* Adds all of `amounts` but its key. */
static inline void profile_row_add(struct profile_row *row, const struct profile_row *amounts)
{
    add_weights(row->weights, amounts->weights);
    profile_row_add_rest(row, amounts);
}

#define NO_ROW UINT32_MAX

/* Adds to the row with that key, which starts at zero. Returns the row's number. */
uint32_t profile_add(struct profile *profile, const struct profile_key *key,
                     const struct profile_row *amounts);

/* Likewise, for the key that profile_key_of gives. */
uint32_t profile_add_for(struct profile *profile, string_id activity, const struct origin *origin,
                         struct descriptor descriptor, const struct profile_row *amounts);

static inline uint32_t profile_row_count(const struct profile *profile)
{
    return profile->rows.count;
}

/* Turns the unanswered bytes of each syscall, by index, into moved ones, or drops them. */
void profile_settle(struct profile *profile, const bool counts[SYSCALL_LIMIT]);

static inline void profile_read_row(const struct profile *profile, uint32_t number,
                                    struct profile_row *row)
{
    PACKED_GET(&profile->rows.records, number, *row);
    if (profile->is_settled) {
        if (profile->counts_unanswered[row->syscall])
            row->weights[WEIGHT_BYTES] =
                saturating_add(row->weights[WEIGHT_BYTES], row->unanswered);
        row->unanswered = 0;
    }
}

static inline struct profile_row profile_row(const struct profile *profile, uint32_t number)
{
    struct profile_row row;
    profile_read_row(profile, number, &row);
    return row;
}

static inline struct profile_key profile_row_key(const struct profile *profile, uint32_t number)
{
    struct profile_key key;
    PACKED_GET(&profile->rows.records, number, key);
    return key;
}

#endif
