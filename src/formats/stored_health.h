/* Health as recordings and baselines store it. */
#ifndef FORMATS_STORED_HEALTH_H
#define FORMATS_STORED_HEALTH_H

#include "model/health.h"
#include "util/slice.h"

/* A member of struct health that is stored, since it cannot be worked out from the rows. */
struct health_field {
    const char *name;
    size_t offset;
    enum {
        HEALTH_COUNT,   /* uint64_t */
        HEALTH_FLAG,    /* bool */
        HEALTH_PERCENT, /* double */
    } kind;
};

extern const struct health_field health_fields[];
extern const size_t health_field_count;

/* Visits each example of a problem, to be stored. */
void visit_problems(const struct health *health,
                    void (*visit)(void *context, const char *kind, const char *message),
                    void *context);

/* These add what was stored. `percent` is for HEALTH_PERCENT. */
void add_to_health(struct health *health, const struct health_field *field, int64_t count,
                   double percent);
void add_stored_problem(struct health *health, struct slice kind, struct slice message);

/* For any kind but HEALTH_PERCENT. */
int64_t health_count(const struct health *health, const struct health_field *field);

#endif
