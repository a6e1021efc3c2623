/* Turns the kernel's records, in order of time, into samples and side band. */
#ifndef INPUT_PERFDATA_DECODER_H
#define INPUT_PERFDATA_DECODER_H

#include "input/perfdata/backlog.h"
#include "input/perfdata/event_list.h"
#include "input/reading.h"
#include "process/machine.h"

/* Counted back from a record's end, since the fields before a dump vary in size. */
struct dump_place {
    size_t registers;
    size_t stack;
    uint64_t register_mask;
};

struct decoder {
    const struct reading *reading;
    struct machine *machine;

    /* What the recording says of itself. Fill these before the records that need them. */
    struct event_list events;
    struct tracepoints tracepoints;
    char foreign_arch[32]; /* Empty if it is the host's, or not known. */

    enum syscall_abi abi;

    struct backlog backlog; /* Events go through these two. */
    struct deferrals deferrals;
    struct buffer branches;
    struct dump_place last_dump;
    uint64_t lost_from_buffers;
    uint64_t lost_from_events;
};

void decoder_init(struct decoder *decoder, const struct reading *reading, struct machine *machine);
void decoder_deinit(struct decoder *decoder);

/* Returns why the record could not be read, or NULL. */
const char *decoder_take(struct decoder *decoder, const struct record *record);

/* Says that events are missing from here on. */
void decoder_take_gap(struct decoder *decoder);

/* A hint: `following` holds the records that are likely to come next. */
void decoder_prefetch(const struct decoder *decoder, struct slice following);

/* Delivers what still waits, and adds the loss to health. */
void decoder_finish(struct decoder *decoder);

#endif
