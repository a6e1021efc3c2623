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
#include "record/recorder.h"

/* The kernel's counts from just before a change and just after. The true one lies between. */
struct sample_count {
    uint64_t least;
    uint64_t most;
};

struct probe_instance {
    int fd;
    enum ring_use use;
    size_t event; /* Its index in `events`. */
    int ring_fd;
    bool is_connected;
    struct sample_count unwritten; /* What it counted before it was connected. */
};

struct probes {
    struct event_list *events;
    struct buffer *filters; /* By index in `events`. */
    struct probe_instance *instances;
    size_t count;
    size_t capacity;
    bool names_metadata;              /* Else only opens and chdir have their own tracepoints. */
    size_t counter_events[VIA_FAULT]; /* By channel: the index of the event that counts its
                                         requests. */
};

/* Fails, with the remedy, if this process may not record tracepoints. */
bool probes_are_allowed(struct error *error);

/* Describes the events to the decoder. Deinit even if it fails. */
bool probes_init(struct probes *probes, struct decoder *decoder,
                 const struct record_settings *settings, size_t thread_count, struct error *error);
void probes_deinit(struct probes *probes);

/*
 * Opens them on a thread and on all that it starts from now on. They write from its next exec with
 * `starts_at_exec`, and else from probe_connect. Returns 0 or an errno: ESRCH if it has ended.
 */
int probes_watch(struct probes *probes, const struct rings *rings, int32_t tid,
                 bool starts_at_exec);

/*
 * Has it write to its ring, with all of its inherited copies at once. Switching it on would not do:
 * a fork that is under way leaves its copy off for good, unreported. Returns 0 or an errno.
 */
int probe_connect(struct probe_instance *instance);

/*
 * Switches it off, and adds how many samples it wrote or tried to write. One that is under way at
 * that moment is counted and then dropped. False if the kernel will not give the count.
 */
bool probe_stop(const struct probe_instance *instance, struct sample_count *total);

/* Whether any asynchronous I/O was submitted in that way. */
bool probes_counted_requests(const struct probes *probes, enum channel channel);

#endif
