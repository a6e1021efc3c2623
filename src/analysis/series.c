#include "analysis/series.h"

#include <stdlib.h>

#include "util/memory.h"

void series_deinit(struct series *series)
{
    free(series->points);
    *series = (struct series){0};
}

void series_add(struct series *series, uint32_t row, const struct origin *origin, int32_t cpu,
                const struct profile_row *alone)
{
    bool is_unanswered = alone->shown == WEIGHT_BYTES && alone->unanswered;
    RESERVE(series->points, series->capacity, series->count + 1);
    series->points[series->count++] = (struct series_point){
        .time = origin->time,
        .value = is_unanswered ? alone->unanswered : alone->weights[alone->shown],
        .row = row & INT32_MAX,
        .is_unanswered = is_unanswered,
        .cpu = cpu,
        .pid = origin->pid,
        .tid = origin->tid,
    };
}

static int compare_times(const void *left, const void *right)
{
    const struct series_point *a = left;
    const struct series_point *b = right;
    return (a->time > b->time) - (a->time < b->time);
}

void series_sort(struct series *series)
{
    size_t sorted = 1;
    while (sorted < series->count && series->points[sorted - 1].time <= series->points[sorted].time)
        sorted++;
    if (sorted < series->count)
        qsort(series->points, series->count, sizeof *series->points, compare_times);
}
