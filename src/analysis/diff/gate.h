/* One sum that may not grow, and the judgement of it. */
#ifndef ANALYSIS_DIFF_GATE_H
#define ANALYSIS_DIFF_GATE_H

#include "analysis/diff/pairs.h"

/* From the best to the worst. */
enum outcome {
    OUTCOME_IMPROVED,
    OUTCOME_PASS,
    OUTCOME_INCONCLUSIVE, /* The doubts about the inputs could turn it either way. */
    OUTCOME_REGRESSION,
};

extern const char *const outcome_names[OUTCOME_REGRESSION + 1];

struct gate {
    enum family family; /* As in struct pair_key. */
    enum weight weight;
    double threshold;
    uint64_t floor;
    uint64_t sums[SIDE_COUNT];
    struct margin margins[SIDE_COUNT];
    bool is_barred;              /* It cannot pass, whatever its sums. */
    uint32_t causes[SIDE_COUNT]; /* 1 << cause, for each that widens a margin or bars it */
    enum outcome outcome;
};

enum {
    MAX_GATES = FAMILY_COUNT * WEIGHT_COUNT
};

struct gates {
    struct gate all[MAX_GATES];
    size_t count;
    struct doubts doubts[SIDE_COUNT];
};

void gates_init(struct gates *gates, const struct diff_job *job, const struct common_ground *ground,
                const struct pairs *pairs);

/* Whether growth from one amount to the other is over the gate's limits. */
bool gate_is_exceeded(const struct gate *gate, uint64_t from, uint64_t to);

/* For any two amounts, such as those of one site. */
enum outcome gate_judge(const struct gate *gate, uint64_t base, uint64_t new);

#endif
