/* Finds a sample's frames, from whichever of a call chain, a dump and a branch stack it has. */
#ifndef INPUT_PERFDATA_SAMPLE_STACK_H
#define INPUT_PERFDATA_SAMPLE_STACK_H

#include "input/perfdata/sample.h"
#include "model/sample.h"
#include "stack/unwind/unwinder.h"

struct stack_context {
    struct unwinder *unwinder;
    const struct address_space *kernel;
    const struct address_space *user;
    bool is_foreign; /* Recorded on another kind of processor. */
};

/* What unwinder_stack needs. A zeroed one is empty. */
struct sample_path {
    path_id id;
    enum cut_cause cause;
    uint64_t cookie; /* Not 0 if the user frames follow in a record of their own. */
    bool has_kernel_frames;
    bool has_foreign_dump;
};

void path_of_sample(const struct stack_context *context, const struct perf_event_attr *attr,
                    struct sample_record *sample, struct sample_path *path);

/* Its ip and its branches, with their locations. The result borrows `branches`. */
struct cpu_state state_of_sample(const struct stack_context *context,
                                 const struct perf_event_attr *attr,
                                 const struct sample_record *sample, struct buffer *branches);

#endif
