#include "output/flame/boxes.h"

#include <stdlib.h>

#include "util/number.h"

#define PATH_END UINT32_MAX

/* The rows that are drawn alike. Unless the graph is by file, that is those of all files. */
struct path {
    uint32_t stack;
    uint32_t comm;
    uint32_t file;
    enum hue hue;
};

struct weighed_path {
    struct path key;
    uint64_t weight;
};

struct placed_row {
    uint32_t name; /* At the level that is being laid out. */
    uint32_t row;  /* An id in `paths`. */
};

struct layout_job {
    const struct flame *flame;
    struct packed_table paths; /* Of struct weighed_path */
    struct placed_row *rows;
    struct boxes boxes;
    double least_weight;
};

static struct weighed_path path_at(const struct layout_job *job, size_t place)
{
    struct weighed_path path;
    PACKED_GET(&job->paths.records, job->rows[place].row, path);
    return path;
}

static uint32_t name_at(const struct flame *flame, struct path row, size_t depth)
{
    bool has_head = flame->is_by_file || (flame->shows_comm && !flame->is_reversed);
    if (has_head && depth == 0)
        return flame->is_by_file ? row.file : row.comm;
    depth -= has_head;
    struct flame_stack stack = flame_stack(flame, row.stack);
    if (depth < stack.depth)
        return flame_frame(flame, stack, flame->is_reversed ? stack.depth - 1 - depth : depth);
    return depth == stack.depth && flame->shows_comm && !has_head ? row.comm : PATH_END;
}

static int by_name(const void *left, const void *right)
{
    const struct placed_row *a = left;
    const struct placed_row *b = right;
    return (a->name > b->name) - (a->name < b->name);
}

static void weigh(struct layout_job *job, struct box *box)
{
    uint64_t by_hue[HUE_COUNT] = {0};
    for (size_t i = box->first_row; i < box->end_row; i++) {
        struct weighed_path path = path_at(job, i);
        enum hue hue = path.key.hue;
        by_hue[hue] = saturating_add(by_hue[hue], path.weight);
        box->weight = saturating_add(box->weight, path.weight);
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
        rows[i].name = name_at(job->flame, path_at(job, i).key, parent.level);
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

static void sum_paths(struct layout_job *job)
{
    const struct flame *flame = job->flame;
    struct homes first_paths = {0};
    for (uint32_t i = 0; i < profile_row_count(&flame->summary->profile); i++) {
        uint64_t weight = profile_row(&flame->summary->profile, i).weights[flame->weight];
        if (!weight)
            continue;
        struct flame_row row = flame_row(flame, i);
        struct path path = {row.stack, row.comm, flame->is_by_file ? row.file : 0, row.hue};
        struct weighed_path *sum = packed_array_at(
            &job->paths.records,
            packed_table_intern_at_home(&job->paths, &path, home_at(&first_paths, row.stack)));
        sum->weight = saturating_add(sum->weight, weight);
    }
    homes_deinit(&first_paths);
}

struct boxes lay_out_boxes(const struct flame *flame, double least_share, uint32_t most_levels)
{
    struct layout_job job = {.flame = flame};
    PACKED_TABLE_INIT(&job.paths, struct weighed_path);
    sum_paths(&job);
    job.rows = must_calloc(job.paths.count, sizeof *job.rows);
    for (uint32_t id = 0; id < job.paths.count; id++)
        job.rows[id].row = id;
    struct box root = {.name = NAME_OF_ROOT, .end_row = job.paths.count};
    weigh(&job, &root);
    job.least_weight = least_share * (double)root.weight;
    add_box(&job, root);

    for (size_t i = 0; i < job.boxes.count; i++)
        if (job.boxes.all[i].name != NAME_OF_NARROW_FRAMES &&
            job.boxes.all[i].level + 1 < most_levels)
            add_children(&job, job.boxes.all[i]);
    free(job.rows);
    packed_table_deinit(&job.paths);
    return job.boxes;
}
