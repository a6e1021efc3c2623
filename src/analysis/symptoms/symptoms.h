/*
 * Watches the order of calls for waste, which sums cannot show: a tiny write is waste only after
 * another that it could have joined. docs/report.md gives the rules.
 */
#ifndef ANALYSIS_SYMPTOMS_SYMPTOMS_H
#define ANALYSIS_SYMPTOMS_SYMPTOMS_H

#include "analysis/profile.h"

enum symptom {
    SYMPTOM_TINY_READS,
    SYMPTOM_TINY_WRITES,
    SYMPTOM_EAGER_SYNCS,
    SYMPTOM_REREADS,
    SYMPTOM_SPINNING,
    SYMPTOM_OVERSIZED_BUFFERS,
    SYMPTOM_FAILING_OPENS,
    SYMPTOM_FAILING_LOOKUPS,
    SYMPTOM_REPEATED_LOOKUPS,
    SYMPTOM_REOPENING,
    SYMPTOM_RESCANS,
    SYMPTOM_SYNCHRONOUS_WRITES,
    SYMPTOM_ROUND_TRIPS,
    SYMPTOM_SCATTERED_READS,
    SYMPTOM_COUNT,
};

struct symptom_key {
    uint32_t symptom;
    uint32_t row;   /* In the profile. */
    string_id peer; /* Only for round trips. */
};

struct symptom_sums {
    uint64_t calls;  /* The calls that show the symptom. */
    uint64_t wasted; /* The `calls` that earlier calls had made needless. */
    uint64_t bytes;  /* Moved; for syncs, written since the last. */
    uint64_t requested;
    uint64_t cost; /* Nanoseconds of work. */
    bool is_cost_guessed;
    string_id peer; /* Of the latest call. */
};

struct row_symptom {
    struct symptom_key key;
    struct symptom_sums sums;
};

/* What is remembered of the recent past, within one input. */
enum past {
    PAST_OF_DESCRIPTORS,
    PAST_OF_OUTPUTS,
    PAST_OF_READERS,
    PAST_OF_FAILURES,
    PAST_OF_PATHS,
    PAST_OF_THREADS,
    PAST_OF_SOCKETS,
    PAST_COUNT,
};

struct symptoms {
    const struct store *store;
    struct packed_table sums; /* Of struct row_symptom */
    struct packed_table pasts[PAST_COUNT];
    struct packed_array files; /* Of struct file_past, by the id of the name. */
    struct read_place *places;
};

void symptoms_init(struct symptoms *symptoms, const struct store *store);
void symptoms_deinit(struct symptoms *symptoms);

/* Takes every operation. One that is not selected has NO_ROW, and only sets the scene. */
void symptoms_take(struct symptoms *symptoms, const struct operation *call, uint32_t row);

/* Forgets the past between inputs; and the sums, when the profile has been cleared. */
void symptoms_restart(struct symptoms *symptoms);
void symptoms_forget_rows(struct symptoms *symptoms);

#endif
