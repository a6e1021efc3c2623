/* Every selected call or sample, one by one. Unlike all else, its memory grows with events. */
#ifndef ANALYSIS_SERIES_H
#define ANALYSIS_SERIES_H

#include "analysis/profile.h"

struct series_point {
    uint64_t time;  /* Or UNKNOWN_TIME. */
    uint64_t value; /* Of the weight that its row shows. */
    uint32_t row : 31;
    uint32_t is_unanswered : 1; /* As in struct profile_row: the value may yet turn out to be 0. */
    int32_t cpu;
    int32_t pid;
    int32_t tid;
};

struct series {
    struct packed_array points; /* In order of arrival. */
    uint32_t count;
    uint32_t settled_count;
    uint64_t latest;
    bool is_unsorted;
    uint32_t *order; /* After series_sort, unless they had arrived in order. */
};

void series_init(struct series *series);
void series_deinit(struct series *series);

/* `alone` has the weights of this one call or sample. */
void series_add(struct series *series, uint32_t row, const struct origin *origin, int32_t cpu,
                const struct profile_row *alone);

/* By time. Those without one come last. Nothing may be added afterwards. */
void series_sort(struct series *series);

static inline void series_read(const struct series *series, uint32_t index,
                               struct series_point *point)
{
    PACKED_GET(&series->points, series->order ? series->order[index] : index, *point);
}

static inline struct series_point series_point(const struct series *series, uint32_t index)
{
    struct series_point point;
    series_read(series, index, &point);
    return point;
}

/* Sets a point's value to 0. */
void series_drop_value(struct series *series, uint32_t index);

#endif
