/* The selected calls once more, in ways that only the report shows and no stack is needed for. */
#ifndef ANALYSIS_BREAKDOWNS_H
#define ANALYSIS_BREAKDOWNS_H

#include "analysis/profile.h"
#include "analysis/timings.h"

struct breakdowns {
    struct profile by_process;
    struct profile by_peer;  /* Only calls that have one. */
    struct profile by_error; /* Likewise. */
    struct table names; /* pid -> string_id: its first thread's latest name, or else another's */
    struct timings timings;
};

void breakdowns_init(struct breakdowns *breakdowns);
void breakdowns_deinit(struct breakdowns *breakdowns);

/* `amounts` are those of the sum, as its row of the profile takes them. */
void breakdowns_add(struct breakdowns *breakdowns, string_id activity, const struct sum *sum,
                    const struct profile_row *amounts);

#endif
