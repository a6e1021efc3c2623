#include "record/recorder.h"

#include <sys/resource.h>

#include "record/facts.h"
#include "record/perf/perf.h"
#include "record/perf/probes.h"
#include "record/ptrace/pass_through.h"
#include "record/ptrace/ptrace.h"
#include "record/ptrace/watch_list.h"

const char *const backend_names[BACKEND_COUNT] = {"auto", "perf", "ptrace"};

bool live_choose_backend(struct record_settings *settings, struct error *cause)
{
    if (settings->backend != BACKEND_AUTO)
        return true;
    settings->backend = probes_are_allowed(cause) ? BACKEND_PERF : BACKEND_PTRACE;
    return settings->backend == BACKEND_PERF;
}

bool live_fork(struct target *target, char *const *command, enum backend backend,
               struct error *error)
{
    return target_fork(target, command, backend == BACKEND_PTRACE ? install_watch_filter : NULL,
                       error);
}

/* Binaries are held open, and perf takes several descriptors for each thread and processor. */
static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

bool live_record(const struct record_job *job, struct record_outcome *outcome, struct error *error)
{
    *outcome = (struct record_outcome){0};
    job->health->live_recordings = 1;
    /* A child has its own limit already. */
    raise_descriptor_limit();
    describe_recording(job);
    return job->settings.backend == BACKEND_PTRACE ? record_with_ptrace(job, outcome, error)
                                                   : record_with_perf(job, outcome, error);
}

void live_await(const struct record_job *job)
{
    if (job->settings.backend == BACKEND_PTRACE && job->command)
        pass_through_target(job->target);
    else
        target_await(job->target);
}
