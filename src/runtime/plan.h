/* What the eBPF program must know of a process's runtimes. It includes this too. */
#ifndef RUNTIME_PLAN_H
#define RUNTIME_PLAN_H

#include "runtime/python/layout.h"

struct runtime_plan {
    struct python_interpreter python; /* Zeroed if there is none. */
    uint64_t needs_reader;            /* Only the reader can walk its stacks. */
    uint64_t epoch_address;           /* Of the word that is `epoch` in struct walk; or 0. */
};

#endif
