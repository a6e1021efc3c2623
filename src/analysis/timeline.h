/*
 * Splits each row of a profile over time. The buckets double in length as the recording goes on,
 * so that its memory grows with rows and not with events.
 */
#ifndef ANALYSIS_TIMELINE_H
#define ANALYSIS_TIMELINE_H

#include "analysis/profile.h"

enum {
    MAX_BUCKETS = 160
};

/* Times count from each input's start, which is this number: unsorted text has earlier ones. */
#define TIMELINE_START (UINT64_C(1) << 62)

struct timeline_cell {
    uint64_t bucket; /* A time shifted right by `shift`, or UNKNOWN_TIME. */
    uint64_t weights[WEIGHT_COUNT];
    uint64_t unanswered; /* As in struct profile_row. */
    uint32_t next;       /* The row's next cell, plus 1; or 0. */
};

/* A zeroed one is empty. */
struct timeline {
    unsigned shift;
    uint64_t earliest; /* These two are times. */
    uint64_t latest;
    bool has_times;

    struct timeline_cell *cells;
    size_t cell_count;
    size_t cell_capacity;
    uint32_t *first_cells; /* By row, plus 1; or 0. */
    size_t row_capacity;
};

/* Leaves it empty. */
void timeline_deinit(struct timeline *timeline);

/* Adds the sums in `amounts` to a row at a time, which may be UNKNOWN_TIME. */
void timeline_add(struct timeline *timeline, uint32_t row, uint64_t time,
                  const struct profile_row *amounts);

/* Turns a row's unanswered bytes into moved ones, or drops them. */
void timeline_settle(struct timeline *timeline, uint32_t row, bool counts);

/* These walk a row's cells, and give NULL after the last. */
struct timeline_cell *timeline_first(const struct timeline *timeline, uint32_t row);
struct timeline_cell *timeline_next(const struct timeline *timeline,
                                    const struct timeline_cell *cell);

static inline uint64_t timeline_bucket_count(const struct timeline *timeline)
{
    return timeline->has_times
               ? (timeline->latest >> timeline->shift) - (timeline->earliest >> timeline->shift) + 1
               : 0;
}

#endif
