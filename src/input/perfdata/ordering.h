/*
 * Puts records in order of time, and among equal times in order of arrival.
 *
 * perf copies each processor's buffer in turn, so a file is a series of runs that are each in
 * order. Only the runs are kept, and they are merged.
 */
#ifndef INPUT_PERFDATA_ORDERING_H
#define INPUT_PERFDATA_ORDERING_H

#include "input/perfdata/blocks.h"
#include "input/perfdata/decoder.h"

enum {
    TRACKED_CPUS = 1024
};

struct run {
    uint64_t time; /* Of its first record. */
    uint64_t number;
    struct block *block;
    size_t start;
    size_t end;
    uint64_t last_time;
};

struct ordering {
    struct decoder *decoder;
    struct blocks *blocks;
    struct run *heap;
    size_t count;
    size_t capacity;
    struct run open; /* Still growing. Its block is NULL if there is none. */
    uint64_t runs_started;
    uint64_t latest_time;
    uint64_t latest_before_round;

    /*
     * The kernel reports a loss when it ends. A thread may have moved to another processor before
     * that, so the decoder is also told where the loss began: after that buffer's previous record.
     */
    uint64_t last_times[TRACKED_CPUS];
    uint64_t *loss_starts; /* The latest first. */
    size_t loss_count;
    size_t loss_capacity;
};

void ordering_init(struct ordering *ordering, struct decoder *decoder, struct blocks *blocks);

/* Decodes all that waits, for a caller that knows that nothing earlier is still to come. */
void ordering_flush(struct ordering *ordering);

/* Says that a buffer may have dropped what came after this time. */
void ordering_add_loss_start(struct ordering *ordering, uint64_t time);

/* Decodes all that still waits, and releases the ordering. */
void ordering_finish(struct ordering *ordering);

/* Adds the record of the kernel's that is at `start` in the block. */
void ordering_add(struct ordering *ordering, struct block *block, size_t start,
                  const struct record *record);

/* All that ordering needs of a record. */
struct record_summary {
    uint64_t time;
    uint32_t cpu;
    uint16_t size;
    uint16_t type;
};

/* ordering_add in two halves. The first needs only the events, so another thread may do it. */
struct record_summary summary_of_record(struct event_list *events, const struct record *record);
void ordering_add_summary(struct ordering *ordering, struct block *block, size_t start,
                          struct record_summary record);

/*
 * A round may overlap the next but not the one after, so this decodes up to the previous one's end.
 */
void ordering_end_round(struct ordering *ordering);

/* Puts a problem at `position` in a block into health. */
void report_record_problem(const struct reading *reading, const struct block *block,
                           size_t position, const char *cause);

#endif
