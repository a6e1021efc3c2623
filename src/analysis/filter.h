/* Narrows the selected calls and events by thread name, time, descriptor, file and frames. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include "analysis/profile.h"
#include "stack/frame_name.h"
#include "util/error.h"

enum pattern_use {
    PATTERN_COMM,
    PATTERN_FOCUS,
    PATTERN_IGNORE,
};

/* Different filters must all pass. A repeated one passes if any of its values does. */
struct filter {
    struct pattern *patterns;
    unsigned pattern_uses; /* 1 << use, for each that has a pattern */
    int32_t *fds;
    size_t fd_count;
    size_t fd_capacity;
    char **file_globs;
    size_t file_glob_count;
    size_t file_glob_capacity;
    bool has_time_range;
    uint64_t earliest; /* Both ends are included. */
    uint64_t latest;

    bool comm_is_frame; /* As in folded stacks. Set it before filter_passes. */

    struct frame_namer namer;
    /* One byte for each id, since each is matched once. */
    struct buffer comm_matches, file_matches, frame_matches, stack_matches;
    struct buffer subject;
};

/* A zeroed filter is ready for these four. */
bool filter_add_pattern(struct filter *filter, enum pattern_use use, const char *regex,
                        struct error *error);
void filter_add_fd(struct filter *filter, int32_t fd);
void filter_add_file(struct filter *filter, const char *glob);
void filter_deinit(struct filter *filter);

/*
 * Call before filter_passes, and for each other store. Frames are matched without lines, addresses
 * or marks.
 */
void filter_start(struct filter *filter, const struct store *store, struct naming naming);

static inline bool filter_is_active(const struct filter *filter)
{
    return filter->pattern_uses || filter->fd_count || filter->file_glob_count ||
           filter->has_time_range;
}

bool filter_passes(struct filter *filter, const struct origin *origin,
                   struct descriptor descriptor);

/* Parts of filter_passes: the globs alone, and all that is not about the descriptor. */
bool filter_passes_file(struct filter *filter, string_id file);
bool filter_passes_origin(struct filter *filter, const struct origin *origin);

#endif
