/*
 * Records through ptrace, which takes no privileges. The program waits at each watched syscall
 * while its stack and arguments are read, so nothing is lost.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "record/ptrace/pass_through.h"
#include "record/ptrace/start.h"
#include "record/ptrace/tracees.h"
#include "record/ptrace/tracer_process.h"
#include "record/ptrace/unseen.h"
#include "util/clock.h"
#include "util/thread.h"

#define TICK (20 * MILLISECOND)
#define TICK_SIGNAL SIGRTMIN
#define LONGEST_SPIN (MILLISECOND / 10)

struct tracing {
    struct tracer tracer;
    struct error *error;
    bool has_started;
    bool may_spin;
    bool stops_come_soon;

    /* Stops that have been collected, and whose threads have not been resumed. */
    struct stop *stops;
    size_t stop_count;
    size_t stop_capacity;
};

/*
 * Waking an idle processor costs more than all else at a stop, so this one keeps looking a while,
 * unless the thread that is to stop needs it.
 */
static int await_stop(struct tracing *tracing, struct stop *stop)
{
    uint64_t start = monotonic_time();
    int cause = EAGAIN;
    bool spins = tracing->stops_come_soon && !tracing->tracer.shared_cpu.is_shared;
    while (spins && (cause = collect_stop(stop, false)) == EAGAIN &&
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
        if (stop.kind != STOP_ENDED)
            continue;
        attachment_note_end(&target->attached, stop.tid, stop.wait_status);
        if (!target->has_ended && stop.tid == target->pid)
            target->wait_status = stop.wait_status;
        target->has_ended |=
            target->is_child ? stop.tid == target->pid : attachment_update(&target->attached);
    }
    return tracing->stop_count < count;
}

static void tick(struct capture *capture)
{
    struct target *target = capture->job->target;
    sender_offer(&capture->sender, UINT64_MAX);
    if (target->is_child)
        capture->outcome->is_abandoned = getppid() != target->parent_pid;
    /* While a command runs, its parent sees to the signals. */
    if (!target->is_child || target->has_ended)
        target_update(target);
}

static void follow_to_the_end(struct tracing *tracing)
{
    struct capture *capture = tracing->tracer.capture;
    uint64_t start = monotonic_time();
    uint64_t now = start;
    uint64_t next_tick = start;
    for (bool has_tracees = true; has_tracees && !capture->outcome->is_abandoned &&
                                  !capture_is_over(capture, now - start);) {
        has_tracees = collect_stops(tracing);
        while (take_stops(tracing, true))
            continue;
        now = monotonic_time();
        if (now >= next_tick) {
            tick(capture);
            shared_cpu_expire(&tracing->tracer.shared_cpu, now);
            next_tick = now + TICK / 2;
        }
    }
    shared_cpu_forbid(&tracing->tracer.shared_cpu);
    take_stops(tracing, false);
    settle_tracees(&tracing->tracer);
    mapped_io_check_all(&capture->mapped);
    check_rings(&tracing->tracer, UNKNOWN_ID);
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
        sender_offer(&tracer->capture->sender, UINT64_MAX);
        follow_to_the_end(tracing);
        mask_signal(SIG_BLOCK, TICK_SIGNAL);
    }
    timer_delete(timer);
    return NULL;
}

static void prepare(const struct record_job *job)
{
    job->health->ptrace_recordings = 1;
    mask_signal(SIG_BLOCK, TICK_SIGNAL);
    /* The traced threads would stand still for as long as this process does. */
    mask_signal(SIG_BLOCK, SIGTSTP);
    mask_signal(SIG_BLOCK, SIGTTOU);
}

static bool capture_stops(struct capture *capture, struct error *error)
{
    struct tracing tracing = {.tracer = {capture->job, .capture = capture}, .error = error};
    cpu_set_t usable;
    tracing.may_spin = sched_getaffinity(0, sizeof usable, &usable) != 0 || CPU_COUNT(&usable) > 1;
    tracing.tracer.shared_cpu.is_forbidden = !tracing.may_spin || !capture->job->command;
    table_init(&tracing.tracer.tracees, sizeof(struct tracee));
    table_init(&tracing.tracer.rings, sizeof(struct watched_ring));
    table_init(&tracing.tracer.server_ports, 0);
    capture->machine.data_watcher = mapped_io_watcher(&capture->mapped, false);
    /* An attachment gets a thread, at whose end the kernel lets the tracees go without waking them.
     */
    pthread_t thread;
    if (capture->job->command)
        trace(&tracing);
    else if (thread_start(&thread, trace, &tracing, error))
        pthread_join(thread, NULL);
    walk_deinit(&tracing.tracer.walk);
    table_deinit(&tracing.tracer.tracees);
    table_deinit(&tracing.tracer.rings);
    table_deinit(&tracing.tracer.server_ports);
    buffer_deinit(&tracing.tracer.text);
    buffer_deinit(&tracing.tracer.other_text);
    free(tracing.stops);
    return tracing.has_started;
}

const struct backend ptrace_backend = {
    .name = "ptrace",
    .prepare = prepare,
    .capture = capture_stops,
    .confine = install_watch_filter,
    .host = record_in_tracer_process,
    .await = pass_through_target,
};
