#include "record/perf/session.h"

#include <errno.h>
#include <inttypes.h>

#include "record/perf/refusal.h"
#include "record/procfs.h"

/* A process that keeps starting threads would never be done. They inherit the events by then. */
enum {
    MAX_LISTINGS = 16
};

void session_round(struct session *session)
{
    drain_round(&session->drain);
    sender_offer(&session->capture->sender, name_finder_end_round(&session->intake.names));
}

void session_switch(struct session *session, enum ring_use use, bool is_on)
{
    /*
     * Otherwise the calls at the edges would have entries and no exits, or closes would be missed.
     */
    session->drain.skips_samples = true;
    for (size_t i = 0; i < session->probes.count; i++) {
        if (session->probes.instances[i].use != use)
            continue;
        probe_switch(&session->probes.instances[i], is_on);
        if (use == RING_OF_CALLS)
            drain_round(&session->drain);
    }
    session->drain.skips_samples = !is_on;
}

struct attachment {
    struct session *session;
    struct table seen; /* Of tids. */
    int cause;
};

static void watch_thread(void *context, int32_t tid)
{
    struct attachment *attachment = context;
    struct session *session = attachment->session;
    uint32_t known = attachment->seen.count;
    if (attachment->cause || table_intern(&attachment->seen, KEY_OF(tid)) < known)
        return;
    int cause = probes_watch(&session->probes, &session->rings, tid, false);
    if (cause != ESRCH)
        attachment->cause = cause;
}

static void name_thread(void *context, int32_t tid)
{
    struct attachment *attachment = context;
    struct thread_ids thread = {attachment->session->job->target->pid, tid};
    procfs_name_thread(thread, &attachment->session->capture->machine);
}

static bool explain_failure(const struct attachment *attachment, int32_t pid, struct error *error)
{
    struct error cause;
    if (attachment->cause)
        explain_perf_refusal(attachment->cause, &cause);
    else
        fail(&cause, "it has ended, or is a kernel thread");
    return fail(error, "cannot attach to %" PRId32 ": %s", pid, cause.message);
}

bool session_attach(struct session *session, struct error *error)
{
    int32_t pid = session->job->target->pid;
    struct attachment attachment = {.session = session};
    table_init(&attachment.seen, 0);
    uint32_t known = UINT32_MAX;
    for (int i = 0; i < MAX_LISTINGS && known != attachment.seen.count; i++) {
        known = attachment.seen.count;
        procfs_list(pid, "task", watch_thread, &attachment);
    }

    struct thread_ids thread = procfs_live_thread(pid);
    bool ok =
        (!attachment.cause && thread.tid != UNKNOWN_ID) || explain_failure(&attachment, pid, error);
    if (ok) {
        /* What changes while /proc is being read is in the rings, and is applied on top. */

        session_switch(session, RING_OF_TASKS, true);
        procfs_list(pid, "task", name_thread, &attachment);
        procfs_map_code(thread, 0, UINT64_MAX, &session->capture->machine);
        session_switch(session, RING_OF_CALLS, true);
        name_finder_list_descriptors(&session->intake.names, thread, false);
        name_finder_end_round(&session->intake.names);
    }
    table_deinit(&attachment.seen);
    return ok;
}
