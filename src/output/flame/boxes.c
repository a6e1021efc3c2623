#include "output/flame/boxes.h"

#include <stdlib.h>

#include "util/number.h"

#define PATH_END UINT32_MAX

struct placed_row {
    uint32_t name; /* At the level that is being laid out. */
    uint32_t row;
};

struct layout_job {
    const struct flame *flame;
    struct placed_row *rows;
    struct boxes boxes;
    double least_weight;
};

static uint32_t name_at(const struct flame *flame, const struct flame_row *row, size_t depth)
{
    bool has_head = flame->is_by_file || (flame->shows_comm && !flame->is_reversed);
    if (has_head && depth == 0)
        return flame->is_by_file ? row->file : row->comm;
    depth -= has_head;
    struct flame_stack stack = flame_stack(flame, row->stack);
    if (depth < stack.depth)
        return flame_frame(flame, stack, flame->is_reversed ? stack.depth - 1 - depth : depth);
    return depth == stack.depth && flame->shows_comm && !has_head ? row->comm : PATH_END;
}

static int by_name(const void *left, const void *right)
{
    const struct placed_row *a = left;
    const struct placed_row *b = right;
    return (a->name > b->name) - (a->name < b->name);
}

static void weigh(struct layout_job *job, struct box *box)
{
    const struct flame *flame = job->flame;
    uint64_t by_hue[HUE_COUNT] = {0};
    for (size_t i = box->first_row; i < box->end_row; i++) {
        uint64_t weight = flame->summary->profile.rows[job->rows[i].row].weights[flame->weight];
        enum hue hue = flame->rows[job->rows[i].row].hue;
        by_hue[hue] = saturating_add(by_hue[hue], weight);
        box->weight = saturating_add(box->weight, weight);
        job->boxes.has_hue[hue] = true;
    }
    for (enum hue hue = 0; hue < HUE_COUNT; hue++)
        if (by_hue[hue] > by_hue[box->hue])
            box->hue = hue;
    box->grown = by_hue[HUE_OF_GROWTH];
    box->shrunk = by_hue[HUE_OF_SHRINKAGE];
    box->is_mixed = by_hue[box->hue] < box->weight - box->weight / 3;
}

static void add_box(struct layout_job *job, struct box box)
{
    struct boxes *boxes = &job->boxes;
    if (box.level && (double)box.weight < job->least_weight) {
        struct box *last = &boxes->all[boxes->count - 1];
        if (last->name == NAME_OF_NARROW_FRAMES && last->level == box.level &&
            last->end_row == box.first_row) {
            last->weight = saturating_add(last->weight, box.weight);
            last->grown = saturating_add(last->grown, box.grown);
            last->shrunk = saturating_add(last->shrunk, box.shrunk);
            last->end_row = box.end_row;
            return;
        }
        box.name = NAME_OF_NARROW_FRAMES;
    }
    RESERVE(boxes->all, boxes->capacity, boxes->count + 1);
    boxes->all[boxes->count++] = box;
}

static void add_children(struct layout_job *job, struct box parent)
{
    struct placed_row *rows = job->rows;
    for (size_t i = parent.first_row; i < parent.end_row; i++)
        rows[i].name = name_at(job->flame, &job->flame->rows[rows[i].row], parent.level);
    qsort(rows + parent.first_row, parent.end_row - parent.first_row, sizeof *rows, by_name);

    double start = parent.start;
    for (size_t first = parent.first_row, end = first;
         first < parent.end_row && rows[first].name != PATH_END; first = end) {
        while (end < parent.end_row && rows[end].name == rows[first].name)
            end++;
        struct box child = {.name = rows[first].name,
                            .level = parent.level + 1,
                            .start = start,
                            .first_row = first,
                            .end_row = end};
        weigh(job, &child);
        add_box(job, child);
        start += (double)child.weight;
    }
}

struct boxes lay_out_boxes(const struct flame *flame, double least_share, uint32_t most_levels)
{
    const struct profile *profile = &flame->summary->profile;
    struct layout_job job = {.flame = flame,
                             .rows = must_calloc(profile->row_count + 1, sizeof *job.rows)};
    struct box root = {.name = NAME_OF_ROOT};
    for (uint32_t row = 0; row < profile->row_count; row++)
        if (profile->rows[row].weights[flame->weight])
            job.rows[root.end_row++].row = row;
    weigh(&job, &root);
    job.least_weight = least_share * (double)root.weight;
    add_box(&job, root);

    for (size_t i = 0; i < job.boxes.count; i++)
        if (job.boxes.all[i].name != NAME_OF_NARROW_FRAMES &&
            job.boxes.all[i].level + 1 < most_levels)
            add_children(&job, job.boxes.all[i]);
    free(job.rows);
    return job.boxes;
}
