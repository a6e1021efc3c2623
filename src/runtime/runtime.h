/* A language whose frames are not native ones. Each is a folder here, and a row in runtimes.c. */
#ifndef RUNTIME_RUNTIME_H
#define RUNTIME_RUNTIME_H

#include "runtime/plan.h"
#include "runtime/walk.h"

/* A runtime's binary, as one process has loaded it. */
struct loaded_runtime {
    const struct binary *binary; /* Its file is open during `create`. */
    uint64_t bias;               /* What to add to the file's own addresses. */
    struct health *health;       /* It is told of a version that cannot be read. */
    struct python_codes *codes;
};

struct runtime {
    const char *symbol; /* Only its binary defines this. */

    /* Gives the state for one process, which the other functions take; or NULL. */
    void *(*create)(const struct loaded_runtime *loaded);
    void (*destroy)(void *state);
    /* `memory` may be NULL, for a plan that holds in any process. */
    void (*plan)(void *state, struct memory *memory, struct runtime_plan *plan);

    /*
     * For a runtime that generates its code. If the walk stands in such code, this adds the frames
     * there, gives the rule by which to leave them, and returns true.
     */
    bool (*step)(void *state, struct walk *walk, struct unwind_rule *rule);

    /* For an interpreter: puts the frames that it runs in the place of its own. */
    void (*splice)(void *state, struct walk *walk);
};

#endif
