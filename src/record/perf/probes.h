/*
 * The perf events that watch the syscall table.
 *
 * A thread needs each event once for each processor, and pays for each at every fork and context
 * switch. So three raw_syscalls events with filters stand for the whole table. Only the entries
 * that take a path use their own tracepoints, which alone copy the name.
 */
#ifndef RECORD_PERF_PROBES_H
#define RECORD_PERF_PROBES_H

#include "input/perfdata/decoder.h"
#include "record/perf/rings.h"

struct probe_instance {
    int fd;
    enum ring_use use;
    size_t event; /* Its index in `events`. */
};

struct probes {
    struct event_list *events;
    struct buffer *filters; /* By index in `events`. */
    struct probe_instance *instances;
    size_t count;
    size_t capacity;
};

/* Fails, with the remedy, if this process may not record tracepoints. */
bool probes_are_allowed(struct error *error);

/* Describes the events to the decoder. Deinit even if it fails. */
bool probes_init(struct probes *probes, struct decoder *decoder, uint32_t stack_size,
                 struct error *error);
void probes_deinit(struct probes *probes);

/*
 * Opens them, switched off, on a thread and on all that it starts from now on. With
 * `starts_at_exec`, its next exec switches them on. Returns 0 or an errno: ESRCH if it has ended.
 */
int probes_watch(struct probes *probes, const struct rings *rings, int32_t tid,
                 bool starts_at_exec);

void probe_switch(const struct probe_instance *instance, bool is_on);

/* How many samples the kernel has made or tried to make. False if it will not say. */
bool probes_count(const struct probes *probes, uint64_t *total);

#endif
