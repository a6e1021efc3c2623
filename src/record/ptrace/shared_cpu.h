/*
 * Keeps the tracer and a thread that stops all the time on one processor. The two never run at
 * once, so apart, each stop leaves a processor idle, and waking that costs more than all the rest.
 * The scheduler prefers an idle processor, and without privileges only affinity can overrule it.
 *
 * The program must not notice. So the thread gets its own affinity back before any call that could
 * show it, pass it on, or put it out of the tracer's reach: see watch_list.c. Only a process that
 * is not recorded can see the narrow one. It is not for attachments, which outlive a killed tracer.
 */
#ifndef RECORD_PTRACE_SHARED_CPU_H
#define RECORD_PTRACE_SHARED_CPU_H

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>

/* A zeroed one is ready. Only the tracing thread may use it. */
struct shared_cpu {
    int32_t tid;     /* The thread that stopped last. */
    uint64_t streak; /* How often it has since any other did, or since the sharing ended. */
    bool is_shared;
    bool is_forbidden;

    /* While it is shared. */
    uint64_t since;
    cpu_set_t narrow;
    cpu_set_t of_tracer, of_thread; /* What to give back. */
};

/* Call it before the thread is resumed from a stop at which sharing may begin or go on. */
void shared_cpu_take_stop(struct shared_cpu *shared, int32_t tid);

/* Gives both their affinity back. A thread shares again only after several more stops. */
void shared_cpu_end(struct shared_cpu *shared);

/* The same, for the rest of the recording. */
void shared_cpu_forbid(struct shared_cpu *shared);

/* For a thread that is gone, and whose id another may get. */
void shared_cpu_forget(struct shared_cpu *shared, int32_t tid);

/* Call it often. It ends the sharing now and then, so that the scheduler can choose anew. */
void shared_cpu_expire(struct shared_cpu *shared, uint64_t now);

#endif
