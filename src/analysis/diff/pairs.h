/*
 * Lays the stacks of two inputs side by side, in one store and without their noise. Filters on
 * names apply only here, so that a baseline and a recording are filtered alike.
 */
#ifndef ANALYSIS_DIFF_PAIRS_H
#define ANALYSIS_DIFF_PAIRS_H

#include "analysis/diff/common_ground.h"
#include "analysis/set_apart.h"
#include "analysis/share.h"

struct both {
    uint64_t of[SIDE_COUNT][WEIGHT_COUNT];
};

struct pair_key {
    string_id comm;
    stack_id outline;
    enum family family;      /* One that has gates; or FAMILY_NONE for the one sum. */
    uint32_t is_second_half; /* The reading half of copies whose writing half is here too. */
};

struct pair {
    struct pair_key key;
    struct both sums;
    /* Of its busiest row on each side: the stack in that side's own store, and the file. */
    stack_id stacks[SIDE_COUNT];
    string_id files[SIDE_COUNT];
    uint64_t most_calls[SIDE_COUNT];
    uint32_t last_rows[SIDE_COUNT]; /* A number in `rows`; or 0. */
};

/* A row of one side's profile that went into a pair. */
struct pair_row {
    uint32_t row;
    string_id file;
    uint32_t previous; /* As `last_rows`. */
};

struct pairs {
    struct store store;
    struct packed_table all;  /* Of struct pair */
    struct packed_array rows; /* Of struct pair_row. Their numbers count from 1. */
    uint32_t row_count;
    struct both totals[FAMILY_COUNT];        /* Of all pairs. */
    uint64_t apart[APART_COUNT][SIDE_COUNT]; /* Calls. */
    /* By family: what was set apart for its file, and what was not and has no file's name. */
    struct both apart_by_file[FAMILY_COUNT];
    struct both unnamed[FAMILY_COUNT];
    struct unsure unsure[SIDE_COUNT];
    struct share shares[SIDE_COUNT];   /* Of the syscalls that are compared. */
    unsigned matched_uses[SIDE_COUNT]; /* As in struct filter. */
    unsigned lost_uses[SIDE_COUNT];    /* As in struct sight. */
    bool has_any[SIDE_COUNT];
    bool has_ambiguous_names; /* The filter took in names that it does not match: cut_names.h. */
    uint64_t largest[WEIGHT_COUNT]; /* Of one call or sample, as far as sums show it. */
};

void pairs_init(struct pairs *pairs, const struct diff_job *job,
                const struct common_ground *ground);
void pairs_deinit(struct pairs *pairs);

static inline struct pair_key pair_key_at(const struct pairs *pairs, uint32_t id)
{
    struct pair_key key;
    PACKED_GET(&pairs->all.records, id, key);
    return key;
}

static inline struct pair pair_at(const struct pairs *pairs, uint32_t id)
{
    struct pair pair;
    PACKED_GET(&pairs->all.records, id, pair);
    return pair;
}

static inline struct pair_row pair_row_at(const struct pairs *pairs, uint32_t number)
{
    struct pair_row row;
    PACKED_GET(&pairs->rows, number, row);
    return row;
}

/* Its weights as they are compared. */
void weigh_row(const struct common_ground *ground, const struct profile_row *row,
               uint64_t weights[WEIGHT_COUNT]);

void add_both(struct both *sums, const struct both *more);

#endif
