#include "analysis/ranking.h"

#include <stdlib.h>

#include "util/memory.h"

void ranking_init(struct ranking *ranking, const struct store *names, size_t top)
{
    *ranking = (struct ranking){names, .top = top};
}

void ranking_deinit(struct ranking *ranking)
{
    free(ranking->best);
}

static int best_first(const void *left, const void *right, void *ranking)
{
    const struct ranked *a = left;
    const struct ranked *b = right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? 1 : -1;
    if (a->second_rank != b->second_rank)
        return a->second_rank < b->second_rank ? 1 : -1;
    if (a->subject == b->subject)
        return (a->id > b->id) - (a->id < b->id);
    /* String ids depend on the order in which threads parsed the input. */
    const struct store *names = ((const struct ranking *)ranking)->names;
    return names ? slice_compare(store_string(names, a->subject), store_string(names, b->subject))
                 : (a->subject > b->subject) - (a->subject < b->subject);
}

void ranking_finish(struct ranking *ranking)
{
    if (ranking->count)
        qsort_r(ranking->best, ranking->count, sizeof *ranking->best, best_first, ranking);
    if (ranking->count > ranking->top) {
        ranking->count = ranking->top;
        ranking->has_dropped = true;
    }
}

void ranking_add(struct ranking *ranking, struct ranked entry)
{
    if (ranking->has_dropped && best_first(&entry, &ranking->best[ranking->top - 1], ranking) > 0)
        return;
    RESERVE(ranking->best, ranking->capacity, ranking->count + 1);
    ranking->best[ranking->count++] = entry;
    if (ranking->count / 2 >= ranking->top)
        ranking_finish(ranking);
}
