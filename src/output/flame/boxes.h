/* Lays a flame graph out, for a picture. The page does the same in its script. */
#ifndef OUTPUT_FLAME_BOXES_H
#define OUTPUT_FLAME_BOXES_H

#include "output/flame/flame.h"

/* In place of an index into the names. */
#define NAME_OF_ROOT UINT32_MAX
#define NAME_OF_NARROW_FRAMES \
    (UINT32_MAX - 1) /* A run of frames that are each too narrow to draw. */

struct box {
    uint32_t name;
    uint32_t level; /* The root has 0. */
    double start;   /* The weight to its left. */
    uint64_t weight;
    enum hue hue; /* The one that has most of its weight. */
    bool is_mixed;
    uint64_t grown, shrunk; /* Parts of its weight, in a graph of differences. */
    size_t first_row, end_row;
};

struct boxes {
    struct box *all; /* Level by level, the root first. */
    size_t count;
    size_t capacity;
    bool has_hue[HUE_COUNT];
};

/* Frames with less than `least_share` of the whole are merged. Free `all` afterwards. */
struct boxes lay_out_boxes(const struct flame *flame, double least_share, uint32_t most_levels);

#endif
