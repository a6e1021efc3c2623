/* The measures by which stacks are weighed. */
#ifndef MODEL_WEIGHT_H
#define MODEL_WEIGHT_H

enum weight {
    WEIGHT_BYTES,     /* Really moved. */
    WEIGHT_REQUESTED, /* Bytes asked for. */
    WEIGHT_CALLS,     /* Calls, or samples. */
    WEIGHT_TIME,      /* Nanoseconds from entry to exit. */
    WEIGHT_ERRORS,
    WEIGHT_PERIOD,       /* For events chosen by name. --weight does not offer it. */
    WEIGHT_FAILED_OPENS, /* Likewise. The rows that have it are of opens, and have no other. */
    WEIGHT_COUNT,
};

extern const char *const weight_names[WEIGHT_COUNT];

#endif
