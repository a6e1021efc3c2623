/* The whole of a diff: gates on totals decide, and call sites explain. */
#ifndef ANALYSIS_DIFF_COMPARISON_H
#define ANALYSIS_DIFF_COMPARISON_H

#include "analysis/diff/moves.h"

enum change_kind {
    CHANGE_GREW,
    CHANGE_SHRANK,
    CHANGE_MOVED,
    CHANGE_KINDS,
};

struct change {
    uint32_t site;   /* An id in the comparison's `sites.sums`. */
    uint32_t origin; /* The site that a move came from. */
    enum family family;
    struct both sums;
    enum outcome outcome; /* The worst that a gate would give it alone. */
    double score;

    /* Only in `culprits`, where the members above are of its largest part. */
    frame_id culprit;       /* 0 if the site has no function of the user's. */
    struct both *by_family; /* FAMILY_COUNT of them. */
    uint32_t pair;          /* The one that changed most. */
    uint32_t number;        /* From 1, for `culprit_of_pair`. */

    /* These are set only for those that are listed. */
    struct buffer label;
    struct buffer origin_label;
    string_id function;
    string_id through;
    string_id file;
    struct slice fork;  /* The last frame that it shares with an unchanged stack; or empty. */
    struct buffer path; /* The frames from there on, joined by " > ". */
};

struct changes {
    struct change *all; /* The largest first. */
    size_t count;       /* Of the changes that are listed. */
    size_t total;
    size_t capacity;
};

/* The members point at each other, so it must not be moved. */
struct comparison {
    const struct diff_job *job;
    struct common_ground ground;
    struct pairs pairs;
    struct gates gates;
    struct site_changes sites;
    enum outcome verdict; /* Never OUTCOME_IMPROVED. */
    size_t failing_sites; /* With limits for each site. */
    struct changes changes[CHANGE_KINDS];
    /* The same but for moves, with one entry for each function that they are put down to. */
    struct changes culprits[CHANGE_KINDS];
    uint32_t *culprit_of_pair[CHANGE_KINDS]; /* Its number, or 0; NULL if there are none. */
    struct buffer filters; /* Those of the job and of both inputs' exports, as a command's words. */
    bool is_judged;
};

/* What to show a person. */
static inline const struct changes *shown_changes(const struct comparison *comparison,
                                                  enum change_kind kind)
{
    return kind == CHANGE_MOVED ? &comparison->changes[kind] : &comparison->culprits[kind];
}

static inline const struct both *sums_of_change(const struct change *change, enum family family)
{
    static const struct both none;
    return change->by_family          ? &change->by_family[family]
           : family == change->family ? &change->sums
                                      : &none;
}

/* Lists up to `top` changes of each kind. Call comparison_deinit even if this fails. */
bool comparison_init(struct comparison *comparison, const struct diff_job *job, size_t top,
                     struct notes *notes, struct error *error);
void comparison_deinit(struct comparison *comparison);

#endif
