#include "record/ptrace/ptrace.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/ptrace/start.h"
#include "record/ptrace/tracees.h"
#include "util/clock.h"
#include "util/thread.h"

#define TICK (20 * MILLISECOND)
#define TICK_SIGNAL SIGRTMIN
#define LONGEST_SPIN (MILLISECOND / 10)

struct tracing {
    struct tracer tracer;
    struct record_outcome *outcome;
    struct error *error;
    bool has_started;
    bool may_spin;
    bool stops_come_soon;

    /* Stops that have been collected, and whose threads have not been resumed. */
    struct stop *stops;
    size_t stop_count;
    size_t stop_capacity;
};

static void tracer_init(struct tracer *tracer, const struct record_job *job)
{
    tracer->job = job;
    store_init(&tracer->store);
    binaries_init(&tracer->binaries, &tracer->store, &tracer->health, SENDER_SYMBOLS);
    tracer->binaries.is_same_release = true;
    machine_init(&tracer->machine, &tracer->binaries);
    tracer->machine.watcher = held_files_init(&tracer->held, &tracer->binaries);
    call_tree_init(&tracer->tree, &tracer->binaries, false);
    table_init(&tracer->tracees, sizeof(struct tracee));
    relay_init(&tracer->relay);
    sender_init(&tracer->sender, &tracer->relay, &tracer->binaries);
    receiver_init(&tracer->receiver, &tracer->relay, job);
}

static void tracer_deinit(struct tracer *tracer)
{
    receiver_deinit(&tracer->receiver);
    sender_deinit(&tracer->sender);
    relay_deinit(&tracer->relay);
    table_deinit(&tracer->tracees);
    call_tree_deinit(&tracer->tree);
    held_files_deinit(&tracer->held);
    machine_deinit(&tracer->machine);
    binaries_deinit(&tracer->binaries);
    buffer_deinit(&tracer->text);
    store_deinit(&tracer->store);
}

/*
 * Waking an idle processor costs more than all else at a stop, so this one keeps looking a while.
 */
static int await_stop(struct tracing *tracing, struct stop *stop)
{
    uint64_t start = monotonic_time();
    int cause = EAGAIN;
    while (tracing->stops_come_soon && (cause = collect_stop(stop, false)) == EAGAIN &&
           monotonic_time() - start < LONGEST_SPIN)
        sched_yield();
    if (cause == EAGAIN)
        cause = collect_stop(stop, true);
    tracing->stops_come_soon = tracing->may_spin && monotonic_time() - start < 2 * LONGEST_SPIN;
    return cause;
}

/* waitpid favours the same threads, so all that stand are taken in turn. False if none is left. */
static bool collect_stops(struct tracing *tracing)
{
    int cause = 0;
    for (bool is_first = true; !cause && (is_first || tracing->tracer.tracees.count > 1);
         is_first = false) {
        RESERVE(tracing->stops, tracing->stop_capacity, tracing->stop_count + 1);
        struct stop *stop = &tracing->stops[tracing->stop_count];
        cause = is_first ? await_stop(tracing, stop) : collect_stop(stop, false);
        tracing->stop_count += !cause;
    }
    return cause != ECHILD;
}

/* Returns whether it took any. */
static bool take_stops(struct tracing *tracing, bool may_wait)
{
    struct target *target = tracing->tracer.job->target;
    size_t count = tracing->stop_count;
    tracing->stop_count = 0;
    for (size_t i = 0; i < count; i++) {
        struct stop stop = tracing->stops[i];
        if (examine_stop(&stop) && !take_stop(&tracing->tracer, &stop, may_wait))
            tracing->stops[tracing->stop_count++] = stop;
        if (stop.kind == STOP_ENDED && stop.tid == target->pid) {
            target->has_ended = true;
            target->wait_status = stop.wait_status;
        }
    }
    return tracing->stop_count < count;
}

static bool goes_on_at_tick(struct tracing *tracing, uint64_t elapsed)
{
    const struct record_job *job = tracing->tracer.job;
    sender_offer(&tracing->tracer.sender, UINT64_MAX);
    if (job->command)
        tracing->outcome->is_abandoned = getppid() != job->target->parent_pid;
    else
        target_update(job->target);
    return !tracing->outcome->is_abandoned && !job->target->is_interrupted &&
           !(job->settings.duration && elapsed >= job->settings.duration);
}

static void follow_to_the_end(struct tracing *tracing)
{
    uint64_t start = monotonic_time();
    uint64_t next_tick = start;
    for (bool goes_on = true; goes_on && !tracing->tracer.job->target->has_ended;) {
        goes_on = collect_stops(tracing);
        while (take_stops(tracing, true))
            continue;
        uint64_t now = monotonic_time();
        if (now >= next_tick) {
            goes_on &= goes_on_at_tick(tracing, now - start);
            next_tick = now + TICK / 2;
        }
    }
    take_stops(tracing, false);
    settle_tracees(&tracing->tracer);
}

static void only_interrupt(int number)
{
    (void)number;
}

static void mask_signal(int how, int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    pthread_sigmask(how, &set, NULL);
}

/* waitpid has no time-out, so a timer interrupts it. */
static void *trace(void *context)
{
    struct tracing *tracing = context;
    struct tracer *tracer = &tracing->tracer;
    timer_t timer;
    sigaction(TICK_SIGNAL, &(struct sigaction){.sa_handler = only_interrupt}, NULL);
    if (timer_create(CLOCK_MONOTONIC,
                     &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = TICK_SIGNAL},
                     &timer) != 0) {
        fail(tracing->error, "timer_create: %s", strerror(errno));
        return NULL;
    }
    tracing->has_started = tracer->job->command ? launch_traced(tracer, tracing->error)
                                                : attach_traced(tracer, tracing->error);
    if (tracing->has_started) {
        timer_settime(timer, 0, &(struct itimerspec){{0, TICK}, {0, TICK}}, NULL);
        mask_signal(SIG_UNBLOCK, TICK_SIGNAL);
        sender_offer(&tracer->sender, UINT64_MAX);
        follow_to_the_end(tracing);
        mask_signal(SIG_BLOCK, TICK_SIGNAL);
    }
    timer_delete(timer);
    return NULL;
}

/* When their tracer ends, the kernel lets the threads go without waking them. */
static void trace_on_own_thread(struct tracing *tracing)
{
    pthread_t thread;
    if (thread_start(&thread, trace, tracing, tracing->error))
        pthread_join(thread, NULL);
}

/* Only once the receiver has ended. */
static void hand_over_health(const struct tracing *tracing)
{
    const struct tracer *tracer = &tracing->tracer;
    const struct target *target = tracer->job->target;
    struct health *health = tracer->job->health;
    health->counted_events = tracer->health.counted_events;
    health->demoted_programs = tracer->health.demoted_programs;
    health->refused_tracers = tracer->health.refused_tracers;
    health->compat_programs = tracer->held.compat_count;
    if (tracing->outcome->is_abandoned)
        health_add_unreadable(health, "the recording is incomplete: the recorder was killed, and "
                                      "the later calls are missing");
    else if (target->is_child && target->has_ended)
        health->outliving_processes = machine_live_processes(&tracer->machine);
    else
        health->stopped_early = target->is_child;
}

bool record_with_ptrace(const struct record_job *job, struct record_outcome *outcome,
                        struct error *error)
{
    job->health->ptrace_recordings = 1;
    struct tracing *tracing = must_calloc(1, sizeof *tracing);
    tracing->outcome = outcome;
    tracing->error = error;
    cpu_set_t usable;
    tracing->may_spin = sched_getaffinity(0, sizeof usable, &usable) != 0 || CPU_COUNT(&usable) > 1;
    struct tracer *tracer = &tracing->tracer;
    tracer_init(tracer, job);

    mask_signal(SIG_BLOCK, TICK_SIGNAL);
    /* The traced threads would stand still for as long as this process does. */
    mask_signal(SIG_BLOCK, SIGTSTP);
    mask_signal(SIG_BLOCK, SIGTTOU);
    pthread_t receiving;
    if (thread_start(&receiving, receiver_run, &tracer->receiver, error)) {
        if (job->command)
            trace(tracing);
        else
            trace_on_own_thread(tracing);
        if (tracing->has_started)
            sender_finish(&tracer->sender);
        else
            relay_close(&tracer->relay);
        pthread_join(receiving, NULL);
        hand_over_health(tracing);
    }

    bool has_started = tracing->has_started;
    tracer_deinit(tracer);
    free(tracing->stops);
    free(tracing);
    return has_started;
}
