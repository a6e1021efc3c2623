#include "analysis/timeline.h"

#include <stdlib.h>

#include "util/memory.h"
#include "util/number.h"

/* With very many rows that are all busy throughout, fewer buckets keep a page quick to open. */
enum {
    FREE_CELLS = 200000,
    CELLS_PER_ROW = 2,
    MIN_BUCKETS = 8,
};

void timeline_deinit(struct timeline *timeline)
{
    free(timeline->cells);
    free(timeline->first_cells);
    *timeline = (struct timeline){0};
}

static struct timeline_cell *cell_numbered(const struct timeline *timeline, uint32_t number)
{
    return number ? &timeline->cells[number - 1] : NULL;
}

struct timeline_cell *timeline_first(const struct timeline *timeline, uint32_t row)
{
    return row < timeline->row_capacity ? cell_numbered(timeline, timeline->first_cells[row])
                                        : NULL;
}

struct timeline_cell *timeline_next(const struct timeline *timeline,
                                    const struct timeline_cell *cell)
{
    return cell_numbered(timeline, cell->next);
}

/* The newest cell comes first, so events in order of time mostly find theirs at once. */
static void add_to_bucket(struct timeline *timeline, uint32_t row, uint64_t bucket,
                          const uint64_t weights[WEIGHT_COUNT], uint64_t unanswered)
{
    RESERVE_ZEROED(timeline->first_cells, timeline->row_capacity, (size_t)row + 1);
    uint32_t number = timeline->first_cells[row];
    while (number && timeline->cells[number - 1].bucket != bucket)
        number = timeline->cells[number - 1].next;
    if (!number) {
        RESERVE(timeline->cells, timeline->cell_capacity, timeline->cell_count + 1);
        timeline->cells[timeline->cell_count++] =
            (struct timeline_cell){.bucket = bucket, .next = timeline->first_cells[row]};
        number = timeline->first_cells[row] = (uint32_t)timeline->cell_count;
    }
    struct timeline_cell *cell = &timeline->cells[number - 1];
    add_weights(cell->weights, weights);
    cell->unanswered = saturating_add(cell->unanswered, unanswered);
}

static void widen_buckets(struct timeline *timeline, unsigned doublings)
{
    struct timeline old = *timeline;
    *timeline = (struct timeline){.shift = old.shift + doublings,
                                  .earliest = old.earliest,
                                  .latest = old.latest,
                                  .has_times = true};
    for (uint32_t row = 0; row < old.row_capacity; row++)
        for (const struct timeline_cell *cell = timeline_first(&old, row); cell;
             cell = timeline_next(&old, cell))
            add_to_bucket(timeline, row,
                          cell->bucket == UNKNOWN_TIME ? UNKNOWN_TIME : cell->bucket >> doublings,
                          cell->weights, cell->unanswered);
    timeline_deinit(&old);
}

static void make_room(struct timeline *timeline, uint64_t time)
{
    if (!timeline->has_times || time < timeline->earliest)
        timeline->earliest = time;
    if (time > timeline->latest)
        timeline->latest = time;
    timeline->has_times = true;

    unsigned shift = timeline->shift;
    while ((timeline->latest >> shift) - (timeline->earliest >> shift) >= MAX_BUCKETS)
        shift++;
    if (timeline->cell_count > FREE_CELLS + CELLS_PER_ROW * timeline->row_capacity &&
        timeline_bucket_count(timeline) > MIN_BUCKETS)
        shift++;
    if (shift != timeline->shift)
        widen_buckets(timeline, shift - timeline->shift);
}

void timeline_add(struct timeline *timeline, uint32_t row, uint64_t time,
                  const struct profile_row *amounts)
{
    if (time != UNKNOWN_TIME)
        make_room(timeline, time);
    add_to_bucket(timeline, row, time == UNKNOWN_TIME ? UNKNOWN_TIME : time >> timeline->shift,
                  amounts->weights, amounts->unanswered);
}

void timeline_settle(struct timeline *timeline, uint32_t row, bool counts)
{
    for (struct timeline_cell *cell = timeline_first(timeline, row); cell;
         cell = timeline_next(timeline, cell)) {
        cell->weights[WEIGHT_BYTES] =
            saturating_add(cell->weights[WEIGHT_BYTES], counts ? cell->unanswered : 0);
        cell->unanswered = 0;
    }
}
