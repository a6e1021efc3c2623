/* Many operations or samples at once, of which only the totals are kept. */
#ifndef MODEL_SUM_H
#define MODEL_SUM_H

#include "model/operation.h"
#include "model/weight.h"

struct sum {
    const struct syscall *kind;    /* NULL if it is of samples. */
    const struct event_type *type; /* Of the samples; or of the operations' entries. */
    struct origin origin;
    int32_t cpu;
    struct descriptor descriptor; /* This and `source` are as in struct operation. */
    struct descriptor source;
    string_id peer;
    int32_t error;   /* As operation_errno gives it. */
    uint64_t waited; /* The part of its time that operation_wait gives. */
    bool is_retry;
    unsigned given; /* 1 << weight, for each that is known */
    uint64_t weights[WEIGHT_COUNT];
};

static inline void sum_set(struct sum *sum, enum weight weight, struct optional amount)
{
    sum->weights[weight] = saturating_add(0, (uint64_t)amount.value);
    sum->given |= (unsigned)amount.is_known << weight;
}

/* Its `type` is NULL. It is filled in place, since a copy of what was just written stalls. */
static inline void sum_of_operation(const struct operation *operation, struct sum *sum)
{
    *sum = (struct sum){.kind = operation->kind,
                        .origin = operation->origin,
                        .cpu = operation->cpu,
                        .descriptor = operation->descriptor,
                        .source = operation->source,
                        .peer = operation->peer};
    sum_set(sum, WEIGHT_CALLS, known_if(true, 1));
    sum_set(sum, WEIGHT_REQUESTED, operation->requested);
    sum_set(sum, WEIGHT_BYTES, operation->bytes);
    sum_set(sum, WEIGHT_TIME, operation->duration);
    sum_set(sum, WEIGHT_ERRORS, known_if(operation->result.is_known, operation->result.value < 0));
    sum_set(sum, WEIGHT_DISK, operation->disk);
    sum->error = operation_errno(operation);
    sum->waited = operation_wait(operation);
    sum->is_retry = operation_is_retry(operation);
}

#endif
