/* Records through the kernel's tracepoints. The calling thread drains the rings and unwinds. */
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

#include "record/perf/go_callers.h"
#include "record/perf/refusal.h"
#include "record/perf/session.h"
#include "record/procfs.h"
#include "util/clock.h"
#include "util/number.h"

enum {
    IDLE_MILLISECONDS = 5, /* Between rounds. A descriptor must live for two to be seen in /proc. */
    LOOK_MILLISECONDS = 20,
    LAST_ROUNDS = 20,
};

static bool launch(struct session *session, struct error *error)
{
    const struct record_job *job = session->job;
    int32_t pid = job->target->pid;
    int cause = probes_watch(&session->probes, &session->rings, pid, true);
    if (cause)
        return explain_perf_refusal(cause, error);

    /* The child stands still, so a round without draining settles its names. */
    name_finder_list_descriptors(&session->intake.names, (struct thread_ids){pid, pid}, true);
    name_finder_end_round(&session->intake.names);

    target_release(job->target);
    return target_has_started(job->target, job->command, error);
}

static void drain_to_the_end(struct session *session)
{
    enum {
        WAKE,
        SIGNAL
    };
    struct target *target = session->job->target;
    struct pollfd waited[] = {
        [WAKE] = {session->throttle.wake_fd, POLLIN, 0}, [SIGNAL] = {target->signal_fd, POLLIN, 0}};

    uint64_t start = monotonic_time();
    uint64_t next_look = start;
    do {
        poll(waited, COUNT_OF(waited), IDLE_MILLISECONDS);
        if (waited[WAKE].revents)
            eventfd_read(waited[WAKE].fd, &(eventfd_t){0});
        if (waited[SIGNAL].revents || !target->is_child)
            target_update(target);
        /* An exit's record can be lost. This goes first, so that the round has all last forks. */
        if (target->has_ended && session->intake.names.has_procfs)
            machine_end_processes(&session->capture->machine, procfs_is_running);
        session_round(session);
        /* Nobody reports the counters of an attached process when it ends. */
        if (!target->is_child && monotonic_time() >= next_look) {
            mapped_io_check_all(&session->capture->mapped);
            next_look = monotonic_time() + LOOK_MILLISECONDS * MILLISECOND;
        }
    } while (!capture_is_over(session->capture, monotonic_time() - start));
}

/* Returns how many samples the kernel counted that never arrived. */
static uint64_t stop_and_count(struct session *session)
{
    struct sample_count count;
    if (!session_stop(session, &count))
        health_add_unreadable(
            &session->capture->health,
            "the kernel did not give its count of events, so some may be missing");
    uint64_t counted = drain_may_lack_loss_note(&session->drain) ? count.most : count.least;
    /* A sample is counted first and written second, so one may still be on its way. */
    for (int round = 0; round < LAST_ROUNDS && session->drain.arrived < counted; round++) {
        poll(NULL, 0, 1);
        drain_round(&session->drain);
    }
    return saturating_subtract(counted, session->drain.arrived);
}

static void settle_health(struct session *session, uint64_t missing)
{
    struct capture *capture = session->capture;
    struct health *health = &capture->health;
    /* The kernel's notes of loss also count mappings and forks, but the last may never be written.
     */
    uint64_t noted = session->decoder.lost_from_buffers;
    health->lost_events = missing > noted ? missing : noted;
    health->counted_events += health->lost_events;
    /* A command that was recorded at all has at least returned from its exec. */
    if (session->job->command && !session->drain.arrived && !capture->held.compat_count)
        health->setuid_programs = 1;
    if (health->lost_events && !session->throttle.is_real_time &&
        !session->job->settings.never_throttles)
        capture->outcome->advice =
            "the program could not be held back, since real-time priority was "
            "refused; that takes root, CAP_SYS_NICE or `ulimit -r 3`";
}

static void find_unseen_io(struct session *session)
{
    enum {
        BLOCK_SIZE = 512
    };
    struct capture *capture = session->capture;
    capture->health.unseen.has_io_uring = probes_counted_requests(&session->probes, VIA_IO_URING);
    capture->health.unseen.has_aio = probes_counted_requests(&session->probes, VIA_AIO);
    mapped_io_check_all(&capture->mapped);
    struct rusage use;
    if (session->job->command && getrusage(RUSAGE_CHILDREN, &use) == 0)
        mapped_io_check_total(&capture->mapped, (uint64_t)use.ru_oublock * BLOCK_SIZE);
}

static bool drain_rings(struct session *session, struct error *error)
{
    const struct record_job *job = session->job;
    drain_init(&session->drain, &session->rings, &session->decoder, job->settings.stack_size);
    bool ok = throttle_start(&session->throttle, &session->rings, session->capture->receiving,
                             !job->settings.never_throttles, error) &&
              (job->command ? launch(session, error) : session_attach(session, error));
    if (ok) {
        drain_to_the_end(session);
        settle_health(session, stop_and_count(session));
        find_unseen_io(session);
    }
    throttle_stop(&session->throttle);
    drain_deinit(&session->drain);
    return ok;
}

static void count_thread(void *count, int32_t tid)
{
    (void)tid;
    ++*(size_t *)count;
}

/* Those that will be given events of their own. */
static size_t count_threads(const struct record_job *job)
{
    const struct attachment *attached = &job->target->attached;
    size_t count = job->command != NULL;
    for (size_t i = 0; i < attached->count; i++)
        procfs_list(attached->all[i].pid, "task", count_thread, &count);
    size_t descendant_count = 0;
    int32_t *descendants = job->settings.takes_children
                               ? attachment_list_descendants(attached, &descendant_count)
                               : NULL;
    for (size_t i = 0; i < descendant_count; i++)
        procfs_list(descendants[i], "task", count_thread, &count);
    free(descendants);
    return count;
}

static bool capture_tracepoints(struct capture *capture, struct error *error)
{
    const struct record_settings *settings = &capture->job->settings;
    struct session session = {.job = capture->job, .capture = capture};
    const struct reading reading = {.name = "the kernel's buffer",
                                    .store = &capture->store,
                                    .health = &capture->health,
                                    .samples =
                                        intake_init(&session.intake, capture, &session.drain)};
    capture->machine.data_watcher = mapped_io_watcher(&capture->mapped, true);
    decoder_init(&session.decoder, &reading, &capture->machine);
    bool ok = probes_init(&session.probes, &session.decoder, settings, count_threads(capture->job),
                          error);
    ask_for_go_callers(capture->job, &session.decoder.events);
    ok = ok && rings_open(&session.rings, settings->buffer_size, error) &&
         drain_rings(&session, error);
    probes_deinit(&session.probes);
    rings_close(&session.rings);
    decoder_deinit(&session.decoder);
    intake_deinit(&session.intake);
    return ok;
}

static bool is_allowed(const struct record_settings *settings, void **loaded, struct error *error)
{
    (void)settings, (void)loaded;
    return probes_are_allowed(error);
}

const struct backend perf_backend = {.name = "perf",
                                     .is_allowed = is_allowed,
                                     .names_files = tracepoints_copy_names,
                                     .capture = capture_tracepoints};
