/* A line of a table. Each operation is in exactly one, with its first sample. */
#ifndef MODEL_ROW_H
#define MODEL_ROW_H

#include "model/operation.h"

struct row {
    const struct sample *sample;
    const struct operation *operation; /* Its `kind` is NULL if the sample began none. */
    struct cpu_state state;            /* The sample's, or else what its stack tells. */
};

/* Takes an input's rows and facts, as in struct sink. Any function but the first may be NULL. */
struct row_sink {
    void (*take)(void *context, const struct row *row);
    void *context;
    void (*declare)(void *context, struct slice event_name);
    void (*describe)(void *context, struct slice name, struct slice value);
    void (*end_input)(void *context);
};

#endif
