/*
 * Where an input goes once its calls are paired. What is passed is valid only during the call.
 * Calls never overlap, but the thread may change.
 */
#ifndef MODEL_SINK_H
#define MODEL_SINK_H

#include "model/sum.h"

/* Facts that `diff` judges by. The second is a struct scope as text. */
#define FACT_EXIT_STATUS "exit_status"
#define FACT_SELECTION "selection"

/*
 * The time of an input's first event, in nanoseconds, if that may not be the first to arrive: a
 * recording has its calls in the order in which they ended, and an export may have left some out.
 */
#define FACT_START "start_time"

/* Given before each input of format version 1, which gets that version's answers. */
#define FACT_FIRST_VERSION "first_version"

enum stack_need {
    NEEDS_NO_STACK,
    NEEDS_STACK,
    MAY_NEED_STACK, /* It does, unless events that the sink has yet to be given come first. */
};

struct sink {
    void *context;

    /* Every sample, as it comes. `descriptor` is that of its field "fd", if it was asked for. */
    void (*take_sample)(void *context, const struct sample *sample, struct descriptor descriptor);
    /* Every operation, as it ends. */
    void (*take_operation)(void *context, const struct operation *operation);
    /* In place of both, from a baseline. */
    void (*take_sum)(void *context, const struct sum *sum);
    /*
     * For tables, and else NULL: every sample once more, with the operation that it began, and so
     * only when that has ended. For any other sample, `operation` has no kind, and only a
     * descriptor. Only a sink that takes rows is given `state` in samples, and the facts of a
     * perf.data.
     */
    void (*take_row)(void *context, const struct sample *sample, const struct operation *operation);

    /* Names each event that was recorded, with or without samples, if the input says. */
    void (*declare)(void *context, struct slice event_name);
    /* Gives a fact about the recording, such as its command line. */
    void (*describe)(void *context, struct slice name, struct slice value);
    /* Follows each input, also each of those that a stored recording was made from. */
    void (*end_input)(void *context);

    /* These spare an input the work for what is not needed. */
    enum stack_need (*needs_stack)(void *context, const struct event_type *type);
    bool (*needs_descriptor)(void *context, const struct sample *sample);
    bool wants_files;
    bool wants_start;
};

static inline struct operation no_operation(struct descriptor descriptor)
{
    return (struct operation){.descriptor = descriptor, .source = NO_DESCRIPTOR};
}

/* Makes all three calls for a row that is complete already. */
static inline void sink_take_paired(const struct sink *sink, const struct sample *sample,
                                    const struct operation *operation)
{
    /* Such a call's file is its path, and no descriptor's. */
    bool has_path = operation->kind && syscall_takes_path(operation->kind);
    sink->take_sample(sink->context, sample, has_path ? NO_DESCRIPTOR : operation->descriptor);
    if (operation->kind)
        sink->take_operation(sink->context, operation);
    if (sink->take_row)
        sink->take_row(sink->context, sample, operation);
}

#endif
