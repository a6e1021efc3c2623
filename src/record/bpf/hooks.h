/* Attaches the parts of the eBPF program to their tracepoints and to the events of page faults. */
#ifndef RECORD_BPF_HOOKS_H
#define RECORD_BPF_HOOKS_H

#include "record/bpf/object.h"
#include "record/bpf/protocol.h"

/* A zeroed one is detached. */
struct kernel_hooks {
    struct bpf_link *links[MAX_PARTS_OF_OBJECT];
    size_t link_count;
    int *fault_events; /* Descriptors. */
    size_t fault_event_count, fault_event_capacity;

    /* These are wanted, and the kernel has refused. The rest is recorded without them. */
    bool misses_faults;
    bool misses_io_uring;
};

bool hooks_attach(struct kernel_hooks *hooks, const struct loaded_object *object,
                  volatile struct control *control, struct error *error);
void hooks_detach(struct kernel_hooks *hooks);

#endif
