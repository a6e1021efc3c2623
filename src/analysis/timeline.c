#include "analysis/timeline.h"

#include "util/number.h"

/* With very many rows that are all busy throughout, fewer buckets keep a page quick to open. */
enum {
    FREE_CELLS = 200000,
    CELLS_PER_ROW = 2,
    MIN_BUCKETS = 8,
};

void timeline_init(struct timeline *timeline)
{
    *timeline = (struct timeline){0};
    packed_array_init(&timeline->cells, sizeof(struct timeline_cell));
}

void timeline_deinit(struct timeline *timeline)
{
    packed_array_deinit(&timeline->cells);
    homes_deinit(&timeline->first_cells);
}

/* The cell with that bucket, from the one with that number on; or 0. */
static uint32_t find_cell(const struct timeline *timeline, uint32_t number, uint64_t bucket)
{
    while (number) {
        struct timeline_cell room;
        const struct timeline_cell *cell = packed_array_see(
            &timeline->cells, number, &room, offsetof(struct timeline_cell, weights));
        if (cell->bucket == bucket)
            break;
        number = cell->next;
    }
    return number;
}

/* The newest cell comes first, so events in order of time mostly find theirs at once. */
static void add_to_bucket(struct timeline *timeline, uint32_t row, uint64_t bucket,
                          const uint64_t weights[WEIGHT_COUNT], uint64_t unanswered)
{
    uint32_t *first = home_at(&timeline->first_cells, row);
    uint32_t number = find_cell(timeline, *first, bucket);
    struct timeline_cell *cell =
        packed_array_at(&timeline->cells, number ? number : ++timeline->cell_count);
    if (!number) {
        cell->bucket = bucket;
        cell->next = *first;
        *first = timeline->cell_count;
    }
    add_weights(cell->weights, weights);
    cell->unanswered = saturating_add(cell->unanswered, unanswered);
}

static void widen_buckets(struct timeline *timeline, unsigned doublings)
{
    struct timeline old = *timeline;
    timeline_init(timeline);
    timeline->shift = old.shift + doublings;
    timeline->earliest = old.earliest;
    timeline->latest = old.latest;
    timeline->has_times = true;
    for (uint32_t row = 0; row < old.first_cells.count; row++) {
        for (uint32_t number = timeline_first(&old, row); number;) {
            struct timeline_cell cell = timeline_cell(&old, number);
            add_to_bucket(timeline, row,
                          cell.bucket == UNKNOWN_TIME ? UNKNOWN_TIME : cell.bucket >> doublings,
                          cell.weights, cell.unanswered);
            number = cell.next;
        }
    }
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
    if (timeline->cell_count > FREE_CELLS + CELLS_PER_ROW * timeline->first_cells.count &&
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
    for (uint32_t number = timeline_first(timeline, row); number;) {
        struct timeline_cell *cell = packed_array_at(&timeline->cells, number);
        number = cell->next;
        cell->weights[WEIGHT_BYTES] =
            saturating_add(cell->weights[WEIGHT_BYTES], counts ? cell->unanswered : 0);
        cell->unanswered = 0;
    }
}
