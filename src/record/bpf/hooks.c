#include "record/bpf/hooks.h"

#include <bpf/libbpf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool keep_link(struct kernel_hooks *hooks, struct bpf_link *link)
{
    if (link)
        hooks->links[hooks->link_count++] = link;
    return link;
}

static bool attach_by_name(struct kernel_hooks *hooks, const struct loaded_object *object,
                           const char *part, const char *tracepoint)
{
    return keep_link(hooks,
                     bpf_program__attach_raw_tracepoint(object_part(object, part), tracepoint));
}

/* Completions come first, so that no request is seen without them. */
static void attach_to_io_uring(struct kernel_hooks *hooks, const struct loaded_object *object,
                               volatile struct control *control)
{
    control->traces_cqes =
        !attach_by_name(hooks, object, "read_fifth_argument", "io_uring_complete");
    /* A kernel without io_uring has none of these. */
    if (control->traces_cqes && errno == ENOENT)
        return;
    hooks->misses_io_uring =
        !(attach_by_name(hooks, object, "complete_request", "io_uring_complete") &&
          attach_by_name(hooks, object, "overflow_ring", "io_uring_cqe_overflow") &&
          attach_by_name(hooks, object, "cancel_link", "io_uring_fail_link") &&
          attach_by_name(hooks, object, "punt_request", "io_uring_queue_async_work") &&
          (attach_by_name(hooks, object, "submit_to_ring", "io_uring_submit_req") ||
           attach_by_name(hooks, object, "submit_to_ring", "io_uring_submit_sqe")));
}

/* On each processor, since an event for each thread would slow down every fork. */
static bool attach_to_faults(struct kernel_hooks *hooks, const struct bpf_program *part,
                             uint64_t event)
{
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .size = sizeof attr,
                                   .config = event,
                                   .sample_period = 1,
                                   .disabled = 1};
    for (int cpu = 0; cpu < libbpf_num_possible_cpus(); cpu++) {
        int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
        /* That is for a processor that is offline. */
        if (fd < 0 && errno == ENODEV)
            continue;
        if (fd < 0)
            return false;
        RESERVE(hooks->fault_events, hooks->fault_event_capacity, hooks->fault_event_count + 1);
        hooks->fault_events[hooks->fault_event_count++] = fd;
        if (ioctl(fd, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(part)) ||
            ioctl(fd, PERF_EVENT_IOC_ENABLE, 0))
            return false;
    }
    return true;
}

bool hooks_attach(struct kernel_hooks *hooks, const struct loaded_object *object,
                  volatile struct control *control, struct error *error)
{
    for (struct bpf_program *const *part = object->parts; part < object->parts + object->part_count;
         part++)
        if (bpf_program__type(*part) == BPF_PROG_TYPE_TRACING &&
            !keep_link(hooks, bpf_program__attach(*part)))
            return fail(error, "cannot attach eBPF to %s: %s", bpf_program__section_name(*part),
                        strerror(errno));
    if (object_part(object, "submit_to_ring"))
        attach_to_io_uring(hooks, object, control);
    const struct bpf_program *end = object_part(object, "end_fault");
    hooks->misses_faults = end && !(attach_to_faults(hooks, end, PERF_COUNT_SW_PAGE_FAULTS_MIN) &&
                                    attach_to_faults(hooks, end, PERF_COUNT_SW_PAGE_FAULTS_MAJ) &&
                                    attach_to_faults(hooks, object_part(object, "begin_fault"),
                                                     PERF_COUNT_SW_PAGE_FAULTS));
    return true;
}

void hooks_detach(struct kernel_hooks *hooks)
{
    while (hooks->link_count)
        bpf_link__destroy(hooks->links[--hooks->link_count]);
    while (hooks->fault_event_count)
        close(hooks->fault_events[--hooks->fault_event_count]);
    free(hooks->fault_events);
    hooks->fault_events = NULL;
    hooks->fault_event_capacity = 0;
}
