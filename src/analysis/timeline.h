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
    uint32_t next;   /* The number of the row's next cell; or 0. */
    uint64_t weights[WEIGHT_COUNT];
    uint64_t unanswered; /* As in struct profile_row. */
};

struct timeline {
    unsigned shift;
    uint64_t earliest; /* These two are times. */
    uint64_t latest;
    bool has_times;

    struct packed_array cells; /* Their numbers count from 1. */
    uint32_t cell_count;
    struct homes first_cells; /* By row. */
};

void timeline_init(struct timeline *timeline);
void timeline_deinit(struct timeline *timeline);

/* Adds the sums in `amounts` to a row at a time, which may be UNKNOWN_TIME. */
void timeline_add(struct timeline *timeline, uint32_t row, uint64_t time,
                  const struct profile_row *amounts);

/* Turns a row's unanswered bytes into moved ones, or drops them. */
void timeline_settle(struct timeline *timeline, uint32_t row, bool counts);

/* The number of a row's first cell; or 0. */
static inline uint32_t timeline_first(const struct timeline *timeline, uint32_t row)
{
    return row < timeline->first_cells.count ? timeline->first_cells.all[row] : 0;
}

static inline struct timeline_cell timeline_cell(const struct timeline *timeline, uint32_t number)
{
    struct timeline_cell cell;
    PACKED_GET(&timeline->cells, number, cell);
    return cell;
}

static inline uint64_t timeline_bucket_count(const struct timeline *timeline)
{
    return timeline->has_times
               ? (timeline->latest >> timeline->shift) - (timeline->earliest >> timeline->shift) + 1
               : 0;
}

#endif
