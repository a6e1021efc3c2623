#include "analysis/series.h"

#include <stdlib.h>

#include "util/memory.h"

void series_init(struct series *series)
{
    *series = (struct series){0};
    packed_array_init(&series->points, sizeof(struct series_point));
}

void series_deinit(struct series *series)
{
    packed_array_deinit(&series->points);
    free(series->order);
}

void series_add(struct series *series, uint32_t row, const struct origin *origin, int32_t cpu,
                const struct profile_row *alone)
{
    bool is_unanswered = alone->shown == WEIGHT_BYTES && alone->unanswered;
    if (series->count == INT32_MAX)
        out_of_memory();
    series->is_unsorted |= origin->time < series->latest;
    series->latest = origin->time;
    struct series_point *point = packed_array_at(&series->points, series->count++);
    *point = (struct series_point){
        .time = origin->time,
        .value = is_unanswered ? alone->unanswered : alone->weights[alone->shown],
        .row = row & INT32_MAX,
        .is_unanswered = is_unanswered,
        .cpu = cpu,
        .pid = origin->pid,
        .tid = origin->tid,
    };
}

void series_drop_value(struct series *series, uint32_t index)
{
    ((struct series_point *)packed_array_at(&series->points, index))->value = 0;
}

static int by_time(const void *left, const void *right, void *times)
{
    uint64_t a = ((const uint64_t *)times)[*(const uint32_t *)left];
    uint64_t b = ((const uint64_t *)times)[*(const uint32_t *)right];
    return (a > b) - (a < b);
}

void series_sort(struct series *series)
{
    if (!series->is_unsorted)
        return;
    uint64_t *times = must_calloc(series->count, sizeof *times);
    uint32_t *order = must_calloc(series->count, sizeof *order);
    for (uint32_t i = 0; i < series->count; i++) {
        times[i] = series_point(series, i).time;
        order[i] = i;
    }
    qsort_r(order, series->count, sizeof *order, by_time, times);
    free(times);
    series->order = order;
}
