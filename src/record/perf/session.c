#include "record/perf/session.h"

#include <errno.h>
#include <inttypes.h>

#include "record/perf/refusal.h"
#include "record/procfs.h"

void session_round(struct session *session)
{
    drain_round(&session->drain);
    sender_offer(&session->capture->sender, name_finder_end_round(&session->intake.names));
}

bool session_stop(struct session *session, struct sample_count *total)
{
    bool ok = true;
    *total = (struct sample_count){0};
    session->drain.skips_samples = true;
    for (size_t i = 0; i < session->probes.count; i++) {
        if (session->probes.instances[i].use != RING_OF_CALLS)
            continue;
        ok &= probe_stop(&session->probes.instances[i], total);
        drain_round(&session->drain);
    }
    return ok;
}

static bool connect_probes(struct session *session, enum ring_use use, struct error *error)
{
    for (size_t i = 0; i < session->probes.count; i++) {
        struct probe_instance *instance = &session->probes.instances[i];
        if (instance->use != use || instance->is_connected)
            continue;
        int cause = probe_connect(instance);
        if (cause)
            return explain_perf_refusal(cause, error);
        if (use == RING_OF_CALLS)
            drain_round(&session->drain);
    }
    return true;
}

struct watching {
    struct session *session;
    struct table seen; /* Of tids. */
    int32_t pid;       /* The process whose threads are being visited. */
    int cause;
};

static void watch_thread(void *context, int32_t tid)
{
    struct watching *watching = context;
    struct session *session = watching->session;
    uint32_t known = watching->seen.count;
    if (watching->cause || table_intern(&watching->seen, KEY_OF(tid)) < known)
        return;
    int cause = probes_watch(&session->probes, &session->rings, tid, false);
    if (cause != ESRCH)
        watching->cause = cause;
}

static bool watch_process(struct watching *watching, struct attached_process *process,
                          bool must_run, bool is_named, struct error *error)
{
    watching->cause = 0;
    procfs_list(process->pid, "task", watch_thread, watching);
    if (!is_named && (watching->cause == EACCES || watching->cause == EPERM)) {
        process->is_refused = true;
        return true;
    }
    if (!watching->cause && (!must_run || procfs_is_running(process->pid)))
        return true;

    struct error cause;
    if (watching->cause)
        explain_perf_refusal(watching->cause, &cause);
    else
        fail(&cause, "it has ended, or is a kernel thread");
    return fail(error, "cannot attach to %" PRId32 ": %s", process->pid, cause.message);
}

/* Once a listing has nothing new, whatever is born later inherits the events and is reported. */
static bool watch_all(struct watching *watching, struct error *error)
{
    const struct record_job *job = watching->session->job;
    struct attachment *attached = &job->target->attached;
    uint32_t known = UINT32_MAX;
    for (int listing = 0; listing < MAX_LISTINGS && known != watching->seen.count; listing++) {
        known = watching->seen.count;
        if (job->settings.takes_children)
            attachment_add_descendants(attached);
        for (size_t i = 0; i < attached->count; i++) {
            bool is_named = i < attached->named_count;
            if (!watch_process(watching, &attached->all[i], is_named && !listing, is_named, error))
                return false;
        }
        if (!connect_probes(watching->session, RING_OF_TASKS, error))
            return false;
    }
    return true;
}

static void read_each_process(struct watching *watching,
                              void (*read)(void *watching, struct thread_ids thread))
{
    const struct attachment *attached = &watching->session->job->target->attached;
    for (size_t i = 0; i < attached->count; i++)
        attached_process_read(&attached->all[i], read, watching);
}

static void name_thread(void *context, int32_t tid)
{
    struct watching *watching = context;
    procfs_name_thread((struct thread_ids){watching->pid, tid},
                       &watching->session->capture->machine);
}

/* What changes while /proc is being read is in the rings, and is applied on top. */
static void describe_process(void *context, struct thread_ids thread)
{
    struct watching *watching = context;
    watching->pid = thread.pid;
    procfs_list(thread.pid, "task", name_thread, watching);
    procfs_map_code(thread, 0, UINT64_MAX, &watching->session->capture->machine);
}

static void list_descriptors(void *context, struct thread_ids thread)
{
    struct watching *watching = context;
    name_finder_list_descriptors(&watching->session->intake.names, thread, false);
}

static bool start_calls(struct watching *watching, struct error *error)
{
    if (!connect_probes(watching->session, RING_OF_CALLS, error))
        return false;
    watching->session->drain.skips_samples = false;
    read_each_process(watching, list_descriptors);
    return true;
}

static void catch_up(void *drain)
{
    drain_round(drain);
}

bool session_attach(struct session *session, struct error *error)
{
    struct watching watching = {.session = session};
    table_init(&watching.seen, 0);
    session->drain.skips_samples = true;
    bool ok = watch_all(&watching, error);
    if (ok) {
        read_each_process(&watching, describe_process);
        /* Before the calls start, which would make known a child that has only some events. */
        capture_count_unfollowed(session->capture, catch_up, &session->drain);
        ok = start_calls(&watching, error);
    }
    table_deinit(&watching.seen);
    return ok;
}
