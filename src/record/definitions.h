/* The receiver's copies of the strings, binaries and stacks that the sender defines. It names their
 * frames. */
#ifndef RECORD_DEFINITIONS_H
#define RECORD_DEFINITIONS_H

#include "record/recorder.h"
#include "record/relay.h"
#include "runtime/node/perf_maps.h"
#include "util/byte_cursor.h"
#include "util/id_set.h"

struct definitions {
    const struct record_job *job;
    struct binaries binaries;
    struct perf_maps maps; /* Give it the operations. */

    /* By the sender's ids and numbers. */
    string_id *strings;
    stack_id *stacks;
    uint32_t *own_numbers; /* Of the binaries. */
    size_t string_count, string_capacity, stack_count, stack_capacity, binary_capacity;

    struct id_set has_jit;   /* The sender's stacks whose names may change, */
    struct table jit_stacks; /* and for each, a struct jit_stack. */
    struct table named;      /* struct raw_frame -> struct stack */
    struct table undated;    /* The frame_id of JIT code without a name -> struct binary * */
    struct arena memory;
    frame_id *frames;
    size_t frame_capacity;
};

void definitions_init(struct definitions *definitions, const struct record_job *job);
void definitions_deinit(struct definitions *definitions);

/* Takes one off the cursor. */
void definitions_take(struct definitions *definitions, struct byte_cursor *in);

/* The job's own id for one of the sender's, as it is named at this point of the recording. */
stack_id definitions_stack(struct definitions *definitions, stack_id id);

/* Names what is left of JIT code: Java writes its perf map only at exit. */
void definitions_finish(struct definitions *definitions);

#endif
