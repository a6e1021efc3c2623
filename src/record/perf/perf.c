#include "record/perf/perf.h"

#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/perf/refusal.h"
#include "record/perf/session.h"
#include "util/clock.h"
#include "util/thread.h"

enum {
    IDLE_MILLISECONDS = 5, /* Between rounds. A descriptor must live for two to be seen in /proc. */
    LAST_ROUNDS = 20,
};

static void session_init(struct session *session, const struct record_job *job)
{
    session->job = job;
    store_init(&session->store);
    relay_init(&session->relay);
    session->reading = (struct reading){
        .name = "the kernel's buffer",
        .store = &session->store,
        .health = &session->health,
        .samples = intake_init(&session->intake, &session->decoder, &session->relay),
        .symbols = SENDER_SYMBOLS,
    };
    decoder_init(&session->decoder, &session->reading);
    session->decoder.binaries.is_same_release = true;
    session->decoder.machine.watcher = held_files_init(&session->held, &session->decoder.binaries);
    receiver_init(&session->receiver, &session->relay, job);
}

static void session_deinit(struct session *session)
{
    receiver_deinit(&session->receiver);
    probes_deinit(&session->probes);
    rings_close(&session->rings);
    held_files_deinit(&session->held);
    decoder_deinit(&session->decoder);
    intake_deinit(&session->intake);
    relay_deinit(&session->relay);
    store_deinit(&session->store);
}

static bool launch(struct session *session, struct error *error)
{
    const struct record_job *job = session->job;
    int32_t pid = job->target->pid;
    int cause = probes_watch(&session->probes, &session->rings, pid, true);
    if (cause)
        return explain_perf_refusal(cause, error);

    /* The child stands still, so two rounds without draining settle its names. */
    name_finder_list_descriptors(&session->intake.names, (struct thread_ids){pid, pid}, true);
    name_finder_end_round(&session->intake.names);
    name_finder_end_round(&session->intake.names);

    target_release(job->target);
    return target_has_started(job->target, job->command, error);
}

static void drain_to_the_end(struct session *session)
{
    enum {
        WAKE,
        SIGNAL,
        FIRST_RING
    };
    struct target *target = session->job->target;
    size_t count = FIRST_RING + session->rings.cpu_count;
    struct pollfd *waited = must_calloc(count, sizeof *waited);
    waited[WAKE] = (struct pollfd){session->throttle.wake_fd, POLLIN, 0};
    waited[SIGNAL] = (struct pollfd){target->signal_fd, POLLIN, 0};
    for (size_t i = FIRST_RING; i < count; i++)
        waited[i] =
            (struct pollfd){ring_of(&session->rings, i - FIRST_RING, RING_OF_TASKS)->fd, POLLIN, 0};

    uint64_t start = monotonic_time();
    uint64_t duration = session->job->settings.duration;
    for (bool is_over = false; !is_over;) {
        poll(waited, count, IDLE_MILLISECONDS);
        if (waited[WAKE].revents)
            eventfd_read(waited[WAKE].fd, &(eventfd_t){0});
        if (waited[SIGNAL].revents || !target->is_child)
            target_update(target);
        is_over = target->has_ended || target->is_interrupted ||
                  (duration && monotonic_time() - start >= duration);
        session_round(session);
    }
    free(waited);
}

/* Returns how many samples the kernel counted that never arrived. */
static uint64_t stop_and_count(struct session *session)
{
    session_switch(session, RING_OF_CALLS, false);
    uint64_t counted = 0;
    if (!probes_count(&session->probes, &counted))
        health_add_unreadable(
            &session->health,
            "the kernel did not give its count of events, so some may be missing");
    /* A sample is counted first and written second, so one may still be on its way. */
    for (int round = 0; round < LAST_ROUNDS && session->drain.arrived < counted; round++) {
        poll(NULL, 0, 1);
        drain_round(&session->drain);
    }
    return counted > session->drain.arrived ? counted - session->drain.arrived : 0;
}

/* Only once the receiver has ended. */
static void hand_over_health(struct session *session, uint64_t missing)
{
    struct health *health = session->job->health;
    /*
     * The kernel's notes of loss also count mappings and forks, but the last may never be written.
     */
    uint64_t noted = session->decoder.lost_from_buffers;
    health->lost_events = missing > noted ? missing : noted;
    health->counted_events = session->intake.relayed_samples + health->lost_events;
    health->compat_programs = session->held.compat_count;
    /* A command that was recorded at all has at least returned from its exec. */
    bool is_unseen = session->job->command && !session->drain.arrived && !health->compat_programs;
    health->setuid_programs = is_unseen ? 1 : session->intake.setuid_programs;
    if (session->job->target->is_child && session->job->target->has_ended && !health->lost_events)
        health->outliving_processes = machine_live_processes(&session->decoder.machine);
    health->stopped_early = session->job->command && !session->job->target->has_ended;
    health->unreadable = session->health.unreadable;
    memcpy(health->examples, session->health.examples, sizeof health->examples);
}

static bool run_threads(struct session *session, struct record_outcome *outcome,
                        struct error *error)
{
    const struct record_job *job = session->job;
    pthread_t receiving;
    if (!thread_start(&receiving, receiver_run, &session->receiver, error))
        return false;

    bool ok = throttle_start(&session->throttle, &session->rings, receiving,
                             !job->settings.never_throttles, error) &&
              (job->command ? launch(session, error) : session_attach(session, error));
    uint64_t missing = 0;
    if (ok) {
        drain_to_the_end(session);
        missing = stop_and_count(session);
    }
    outcome->could_throttle = session->throttle.is_real_time;
    throttle_stop(&session->throttle);
    if (ok)
        sender_finish(&session->intake.sender);
    else
        relay_close(&session->relay);

    pthread_join(receiving, NULL);
    hand_over_health(session, missing);
    return ok;
}

bool record_with_perf(const struct record_job *job, struct record_outcome *outcome,
                      struct error *error)
{
    struct session *session = must_calloc(1, sizeof *session);
    session_init(session, job);
    bool ok = probes_init(&session->probes, &session->decoder, job->settings.stack_size, error) &&
              rings_open(&session->rings, job->settings.buffer_size, error);
    if (ok) {
        drain_init(&session->drain, &session->rings, &session->decoder, job->settings.stack_size);
        ok = run_threads(session, outcome, error);
        drain_deinit(&session->drain);
    }
    session_deinit(session);
    free(session);
    return ok;
}
