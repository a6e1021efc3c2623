#include "record/attachment.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/procfs.h"

static struct attached_process *find_process(const struct attachment *attachment, int32_t pid)
{
    for (size_t i = 0; i < attachment->count; i++)
        if (attachment->all[i].pid == pid)
            return &attachment->all[i];
    return NULL;
}

static void add_process(struct attachment *attachment, int32_t pid)
{
    RESERVE(attachment->all, attachment->capacity, attachment->count + 1);
    attachment->all[attachment->count++] =
        (struct attached_process){pid, .exit_fd = (int)syscall(SYS_pidfd_open, pid, 0)};
}

bool attachment_add_named(struct attachment *attachment, int32_t id, struct error *error)
{
    if (!procfs_is_ours())
        return fail(error, "cannot attach: /proc is missing, or is that of another pid namespace");
    int32_t pid = process_of_thread(id);
    if (pid == UNKNOWN_ID)
        return fail(error, "cannot attach to %" PRId32 ": there is no such process", id);
    if (pid == getpid())
        return fail(error, "cannot attach to %" PRId32 ": that is the recorder itself", id);
    if (!find_process(attachment, pid))
        add_process(attachment, pid);
    attachment->named_count = attachment->count;
    return true;
}

void attachment_deinit(struct attachment *attachment)
{
    for (size_t i = 0; i < attachment->count; i++)
        if (attachment->all[i].exit_fd >= 0)
            close(attachment->all[i].exit_fd);
    free(attachment->all);
}

static void note_parent(void *parents, int32_t pid)
{
    if (pid != getpid())
        *(int32_t *)table_at(parents, KEY_OF(pid)) = (int32_t)procfs_status(pid, "PPid", 0, 10);
}

static bool descends_from_any(const struct attachment *attachment, const struct table *parents,
                              int32_t pid)
{
    /* The parents were read one by one, so a reused pid could make them a ring. */
    const int32_t *parent = &pid;
    for (uint32_t step = 0; step < parents->count && (parent = table_get(parents, KEY_OF(*parent)));
         step++) {
        const struct attached_process *process = find_process(attachment, *parent);
        if (process && !process->has_ended)
            return true;
    }
    return false;
}

/* Not every kernel has /proc/PID/task/TID/children, so each process is asked for its parent. */
int32_t *attachment_list_descendants(const struct attachment *attachment, size_t *count)
{
    struct table parents;
    table_init(&parents, sizeof(int32_t));
    procfs_list_processes(note_parent, &parents);
    int32_t *pids = must_calloc(parents.count + 1, sizeof *pids);
    *count = 0;
    for (uint32_t id = 0; id < parents.count; id++) {
        int32_t pid = *(const int32_t *)(const void *)table_key(&parents, id).data;
        if (!find_process(attachment, pid) && descends_from_any(attachment, &parents, pid) &&
            procfs_is_running(pid))
            pids[(*count)++] = pid;
    }
    table_deinit(&parents);
    return pids;
}

bool attachment_add_descendants(struct attachment *attachment)
{
    size_t count;
    int32_t *pids = attachment_list_descendants(attachment, &count);
    for (size_t i = 0; i < count; i++)
        add_process(attachment, pids[i]);
    free(pids);
    return count > 0;
}

bool attachment_take_each(struct attachment *attachment, bool takes_children,
                          bool (*take)(void *context, struct attached_process *process,
                                       bool is_named, struct error *error),
                          void *context, struct error *error)
{
    size_t done = 0;
    int listings = 0;
    do {
        for (; done < attachment->count; done++)
            if (!take(context, &attachment->all[done], done < attachment->named_count, error))
                return false;
    } while (takes_children && listings++ < MAX_LISTINGS && attachment_add_descendants(attachment));
    return true;
}

size_t attachment_count_refused(const struct attachment *attachment)
{
    size_t count = 0;
    for (size_t i = 0; i < attachment->count; i++)
        count += attachment->all[i].is_refused;
    return count;
}

void attached_process_read(const struct attached_process *process,
                           void (*read)(void *context, struct thread_ids thread), void *context)
{
    for (int tries = 0; tries < MAX_LISTINGS && !process->is_refused; tries++) {
        struct thread_ids thread = procfs_live_thread(process->pid);
        if (thread.tid != UNKNOWN_ID)
            read(context, thread);
        if (thread.tid == UNKNOWN_ID || procfs_thread_is_alive(thread.tid))
            return;
    }
}

void attachment_note_end(struct attachment *attachment, int32_t tid, int wait_status)
{
    struct attached_process *process = find_process(attachment, tid);
    if (!process || process->has_status)
        return;
    process->has_ended = process->has_status = true;
    process->wait_status = wait_status;
}

/* PIDFD_GET_INFO of Linux 6.15, which older headers lack. It answers once the parent has waited. */
static bool read_status_of_reaped(int exit_fd, int *wait_status)
{
    enum {
        INFO_EXIT = 1 << 3
    };
    struct {
        uint64_t mask;
        uint64_t cgroup;
        uint32_t ids[11];
        int32_t exit_code;
    } info = {.mask = INFO_EXIT};
    bool ok = ioctl(exit_fd, _IOWR(0xff, 11, info), &info) == 0 && info.mask & INFO_EXIT;
    *wait_status = info.exit_code;
    return ok;
}

static void update_process(struct attached_process *process)
{
    if (process->has_ended)
        return;
    process->has_ended = process->exit_fd >= 0
                             ? poll(&(struct pollfd){process->exit_fd, POLLIN, 0}, 1, 0) > 0
                             : kill(process->pid, 0) != 0 && errno == ESRCH;
    process->has_status =
        process->has_ended && (procfs_status_of_zombie(process->pid, &process->wait_status) ||
                               read_status_of_reaped(process->exit_fd, &process->wait_status));
}

bool attachment_update(struct attachment *attachment)
{
    bool have_ended = true;
    for (size_t i = 0; i < attachment->count && (have_ended || i < attachment->named_count); i++) {
        update_process(&attachment->all[i]);
        have_ended &= attachment->all[i].has_ended || attachment->all[i].is_refused;
    }
    return have_ended;
}
