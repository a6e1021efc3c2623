/* Sums two inputs by call site, and finds the I/O that only went from one site to another. */
#ifndef ANALYSIS_DIFF_MOVES_H
#define ANALYSIS_DIFF_MOVES_H

#include "analysis/diff/gate.h"

struct site_key {
    uint32_t site;
    enum family family;
};

struct site_sums {
    struct site_key key;
    struct both sums;             /* What moved counts for its new site on both sides. */
    uint32_t pairs[SIDE_COUNT];   /* Its largest on each side, plus 1; or 0. */
    uint64_t largest[SIDE_COUNT]; /* Their sizes. */
};

/* The sites are ids in `site_changes.sums`. */
struct move {
    uint32_t from;
    uint32_t to;
};

struct site_changes {
    struct sites sites;
    uint32_t *site_of_pair;   /* Ids in `sums`. */
    struct packed_table sums; /* Of struct site_sums */
    struct table moves;       /* struct move -> uint64_t[WEIGHT_COUNT] */
};

/* `has_first_version` is as in struct sites. */
void site_changes_init(struct site_changes *changes, struct pairs *pairs, const struct gates *gates,
                       const bool *has_first_version);
void site_changes_deinit(struct site_changes *changes);

static inline struct site_key site_key_at(const struct site_changes *changes, uint32_t id)
{
    struct site_key key;
    PACKED_GET(&changes->sums.records, id, key);
    return key;
}

static inline struct site_sums site_sums_at(const struct site_changes *changes, uint32_t id)
{
    struct site_sums site;
    PACKED_GET(&changes->sums.records, id, site);
    return site;
}

#endif
