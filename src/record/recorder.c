#include "record/recorder.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "record/backend.h"
#include "record/facts.h"
#include "record/receiver.h"
#include "util/thread.h"

/* Binaries are held open, and perf takes several descriptors for each thread and processor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

static void capture_init(struct capture *capture, struct relay *relay)
{
    struct machine *machine = &capture->machine;
    store_init(&capture->store);
    raw_stacks_init(&capture->raw);
    machine_init(machine, &capture->store, &capture->health,
                 (struct symbol_options){.skips_inlined = true, .is_urgent = true, .is_live = true},
                 false);
    machine->binaries.is_same_release = true;
    machine->unwinder.raw = &capture->raw;
    machine->watcher = held_files_init(&capture->held, machine);
    runtimes_init(&capture->runtimes, &machine->unwinder);
    mapped_io_init(&capture->mapped);
    sender_init(&capture->sender, relay, &machine->unwinder);
}

static void capture_deinit(struct capture *capture)
{
    sender_deinit(&capture->sender);
    mapped_io_deinit(&capture->mapped);
    runtimes_deinit(&capture->runtimes);
    held_files_deinit(&capture->held);
    machine_deinit(&capture->machine);
    raw_stacks_deinit(&capture->raw);
    store_adopt_strings(capture->job->store, &capture->store);
    store_deinit(&capture->store);
}

bool wants_channel(const struct record_settings *settings, enum channel channel)
{
    for (size_t i = 0; i < syscall_count; i++)
        if (syscalls[i].channel == channel && settings->is_wanted[i])
            return true;
    return false;
}

bool needs_syscall(const struct record_settings *settings, const struct syscall *syscall)
{
    if (syscall->effect == EFFECT_SEEK)
        return records_all_moves(settings);
    return syscall->effect != EFFECT_NONE || settings->is_wanted[syscall_index(syscall)];
}

bool records_all_moves(const struct record_settings *settings)
{
    for (size_t i = 0; i < syscall_count && settings->is_narrowed; i++)
        if (family_table[syscalls[i].family].moves_bytes && !settings->is_wanted[i])
            return false;
    return true;
}

bool capture_is_over(struct capture *capture, uint64_t elapsed)
{
    const struct target *target = capture->job->target;
    const struct record_settings *settings = &capture->job->settings;
    if (target->has_ended && !(settings->waits && machine_live_processes(&capture->machine)))
        return true;
    capture->outcome->is_timed_out = settings->duration && elapsed >= settings->duration;
    return capture->outcome->is_timed_out || target->is_interrupted;
}

void capture_count_unfollowed(struct capture *capture, void (*catch_up)(void *context),
                              void *context)
{
    const struct attachment *attached = &capture->job->target->attached;
    size_t count;
    int32_t *pids = attachment_list_descendants(attached, &count);
    catch_up(context);
    capture->health.unfollowed_processes = attachment_count_refused(attached);
    for (size_t i = 0; i < count; i++)
        capture->health.unfollowed_processes += !machine_knows_process(&capture->machine, pids[i]);
    free(pids);
}

/* Only once the receiver has ended, since the job's health is its own until then. */
static void hand_over_health(const struct capture *capture)
{
    const struct target *target = capture->job->target;
    struct health *health = capture->job->health;
    health->counted_events = capture->health.counted_events;
    health->lost_events = capture->health.lost_events;
    health->compat_programs = capture->held.compat_count;
    health->setuid_programs = capture->health.setuid_programs;
    health->demoted_programs = capture->health.demoted_programs;
    health->refused_tracers = capture->health.refused_tracers;
    health->unfollowed_processes = capture->health.unfollowed_processes;
    health->narrowed_recordings = capture->job->settings.is_narrowed;
    health->disk = capture->health.disk;
    health->unseen = capture->health.unseen;
    health->unseen.has_mapped |= capture->mapped.was_done;
    health->attachments = !target->is_child;
    health->interrupted_runs = target_was_told_to_stop(target);
    health->uninterrupted_runs = !health->interrupted_runs;
    health->unreadable = capture->health.unreadable;
    memcpy(health->examples, capture->health.examples, sizeof health->examples);
    health->cuts = capture->health.cuts;
    for (enum symbol_problem kind = 0; kind < SYMBOL_PROBLEM_COUNT; kind++)
        for (const struct error *each = capture->health.symbol_problems[kind].all; each->message[0];
             each++)
            health_add_symbol_problem(health, kind, "%s", each->message);
    health_add_unknown_runtime(health, "%s", capture->health.unknown_runtime);
    if (capture->outcome->is_abandoned)
        health_add_unreadable(health, "the recording is incomplete: the recorder was killed, and "
                                      "the later calls are missing");
    else if (target->has_ended)
        health->outliving_processes = machine_live_processes(&capture->machine);
    else if (target->is_child)
        health->stopped_early = 1;
    else if (capture->outcome->is_timed_out)
        health->attachment_limit = capture->job->settings.duration;
}

bool record_process(const struct record_job *job, struct record_outcome *outcome,
                    struct error *error)
{
    const struct backend *backend = job->settings.backend;
    *outcome = (struct record_outcome){0};
    job->health->live_recordings = 1;
    /* A child has its own limit already. */
    raise_descriptor_limit();
    describe_recording(job);
    if (backend->prepare)
        backend->prepare(job);

    struct relay relay;
    struct receiver receiver;
    struct capture capture = {.job = job, .outcome = outcome};
    relay_init(&relay);
    capture_init(&capture, &relay);
    receiver_init(&receiver, &relay, job);
    bool ok = thread_start(&capture.receiving, receiver_run, &receiver, error);
    if (ok) {
        ok = backend->capture(&capture, error);
        if (ok)
            sender_flush(&capture.sender);
        relay_close(&relay);
        pthread_join(capture.receiving, NULL);
        hand_over_health(&capture);
    }
    receiver_deinit(&receiver);
    capture_deinit(&capture);
    relay_deinit(&relay);
    return ok;
}
