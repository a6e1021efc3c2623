/* Narrows the selected calls and events by thread name, time, descriptor, file, peer and frames. */
#ifndef ANALYSIS_FILTER_H
#define ANALYSIS_FILTER_H

#include "analysis/interval.h"
#include "analysis/match.h"
#include "analysis/profile.h"
#include "analysis/scope.h"
#include "stack/frame_name.h"
#include "util/error.h"

enum pattern_use {
    PATTERN_COMM,
    PATTERN_FOCUS,
    PATTERN_IGNORE,
};

enum glob_use {
    GLOB_FILE,
    GLOB_IGNORE_FILE,
    GLOB_PEER,
};

enum {
    MAX_FILTER_FOLDERS = 3
};

/* Different filters must all pass. A repeated one matches if any of its values does. */
struct filter {
    struct pattern *patterns;
    unsigned pattern_uses; /* 1 << use, for each that has a pattern */
    struct glob *globs;
    unsigned glob_uses; /* Likewise, for those on files. */
    bool has_peer_globs;
    int32_t *fds;
    size_t fd_count;
    size_t fd_capacity;
    struct interval interval;
    struct scope scope; /* The same, in the user's words. For the caller to fill. */

    /* Set these before matching. */
    uint64_t start;       /* The time of the current input's first event. */
    bool is_interval_met; /* The current input was exported with it, so it needs no times. */
    bool comm_is_frame;   /* As in folded stacks. */
    const char *folders[MAX_FILTER_FOLDERS]; /* A relative name is also tried in each but NULL. */

    unsigned matched_uses; /* 1 << use, for each whose patterns have matched a stack */

    struct frame_namer namer;
    /* One byte for each id, since each is matched once. */
    struct buffer comm_matches, file_matches, peer_matches, frame_matches, stack_matches;
    struct buffer subject;
};

/* A zeroed filter is ready for these four. */
bool filter_add_pattern(struct filter *filter, enum pattern_use use, const char *regex,
                        struct error *error);
void filter_add_fd(struct filter *filter, int32_t fd);
void filter_add_glob(struct filter *filter, enum glob_use use, const char *glob);
void filter_deinit(struct filter *filter);

/*
 * Call before matching, and for each other store. Frames are matched without lines, addresses or
 * marks.
 */
void filter_start(struct filter *filter, const struct store *store, struct naming naming);

static inline bool filter_is_active(const struct filter *filter)
{
    return filter->pattern_uses || filter->fd_count || filter->glob_uses ||
           filter->has_peer_globs || filter->interval.is_set;
}

/* `kind` is NULL for a sample. */
struct match filter_match(struct filter *filter, const struct syscall *kind,
                          const struct origin *origin, struct descriptor descriptor,
                          string_id peer);

/* Parts of filter_match: the globs alone, and all that is not about the descriptor. */
struct match filter_match_file(struct filter *filter, const struct syscall *kind, string_id file);
struct match filter_match_peer(struct filter *filter, const struct syscall *kind, string_id file,
                               string_id peer);
struct match filter_match_origin(struct filter *filter, const struct origin *origin);

/* What each frame since filter_start has matched. The caller deinitialises it. */
struct buffer filter_take_frame_matches(struct filter *filter);

/* Given two of those for one store: 1 << use, for each that matched a frame which `own` lacks. */
unsigned uses_of_lost_matches(struct slice own, struct slice other);

#endif
