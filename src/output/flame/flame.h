/* A profile as both kinds of flame graph need it: stacks of names, and the weights that it has. */
#ifndef OUTPUT_FLAME_FLAME_H
#define OUTPUT_FLAME_FLAME_H

#include "analysis/summary.h"
#include "model/notes.h"
#include "output/output.h"

/* The page's script has the same numbers for these two. */
enum name_kind {
    NAME_OF_APPLICATION,
    NAME_OF_LIBRARY, /* libc, or a language's runtime. */
    NAME_OF_KERNEL,
    NAME_OF_JIT,
    NAME_OF_GROUP, /* A thread or a file. */
};

enum hue {
    HUE_OF_OTHERS,
    HUE_OF_READS,
    HUE_OF_WRITES,
    HUE_OF_COPIES,
    HUE_OF_SYNCS,
    HUE_OF_OPENS,
    HUE_OF_METADATA,
    HUE_OF_FAULTS,
    /* These three are for differences, and then there is no other. */
    HUE_OF_UNCHANGED,
    HUE_OF_GROWTH,
    HUE_OF_SHRINKAGE,
    HUE_COUNT,
};

struct flame_name {
    struct slice text;
    enum name_kind kind;
};

struct found_name {
    string_id text;
    enum name_kind kind;
};

/* One for each row of the profile. `comm` and `file` are the indexes of names. */
struct flame_row {
    uint32_t stack; /* Its id in `stacks`. */
    uint32_t comm;
    uint32_t file;
    enum hue hue;
    enum family family; /* Only in a graph of differences: see flame_set_family. */
};

struct flame {
    const struct summary *summary;
    struct slice title; /* The caller sets these three. */
    const struct notes *notes;
    const char *subject; /* What the picture's total is of; or NULL. */

    unsigned weights;   /* 1 << weight, for each that is on offer */
    enum weight weight; /* The one to show first. */
    bool is_difference;
    bool has_files;
    bool shows_comm;
    bool is_by_file;
    bool is_reversed;

    struct table found_names; /* Of struct found_name */
    uint32_t *sorted_names;   /* Their ids in order of their text; an index here is a name's. */
    uint32_t *name_indexes;   /* The other way round. */
    struct table stacks;      /* Each is an array of uint32_t, root first, for flame_stack. */
    struct packed_array rows; /* With ids in `found_names` for their names. */
};

/* `weight` is NO_WEIGHT for the selection's own. Borrows the summary, and adds names to its store.
 */
void flame_init(struct flame *flame, const struct summary *summary, const struct layout *layout,
                enum weight weight);
void flame_deinit(struct flame *flame);

void flame_set_family(struct flame *flame, uint32_t row, enum family family);
struct flame_row flame_row(const struct flame *flame, uint32_t number);
struct flame_name flame_name(const struct flame *flame, uint32_t index);

struct flame_stack {
    const uint32_t *found; /* For flame_frame. */
    size_t depth;
};

static inline struct flame_stack flame_stack(const struct flame *flame, uint32_t id)
{
    struct slice key = table_key(&flame->stacks, id);
    return (struct flame_stack){(const void *)key.data, key.size / sizeof(uint32_t)};
}

/* The index of the name of the frame at a depth. */
static inline uint32_t flame_frame(const struct flame *flame, struct flame_stack stack,
                                   size_t depth)
{
    return flame->name_indexes[stack.found[depth]];
}

/* As in "bytes" and "samples"; for a period, the event's name, which may have any bytes. */
const char *flame_weight_label(const struct flame *flame, enum weight weight);

#endif
