/* The best few of many entries, in order. It keeps no more than twice that few. */
#ifndef ANALYSIS_RANKING_H
#define ANALYSIS_RANKING_H

#include "model/store.h"

/* The members decide in this order. The first two are better if higher, and the others if lower. */
struct ranked {
    double rank;
    uint64_t second_rank;
    uint32_t subject;
    uint32_t id;
};

struct ranking {
    const struct store *names; /* If set, subjects are its strings, and go by their text. */
    size_t top;
    struct ranked *best;
    size_t count, capacity;
    bool has_dropped; /* Then the first `top` are in order. */
};

/* `top` is not 0. */
void ranking_init(struct ranking *ranking, const struct store *names, size_t top);
void ranking_deinit(struct ranking *ranking);

void ranking_add(struct ranking *ranking, struct ranked entry);

/* Leaves up to `top` entries in `best`, in order. */
void ranking_finish(struct ranking *ranking);

#endif
