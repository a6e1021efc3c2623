#include "process/fd_sharing.h"

#include <sched.h>
#include <stdlib.h>

#include "util/memory.h"

/* One use of each; or NULL for both. */
struct resources {
    struct fd_table *table;
    struct working_folder *folder;
};

struct sharing_thread {
    struct resources own; /* None if the thread is not known, or has ended. */
    /* A newborn's inheritance, until its pid shows that it is no thread. */
    struct resources if_process;
    int32_t pid;
    bool is_newborn;         /* Its parent is known, and it has not yet returned from the clone. */
    bool has_unseen_threads; /* Of a first thread: others may use its table without an event yet. */
};

#define SHARES_BOTH ((uint64_t)CLONE_FILES | CLONE_FS)

struct sharing_clone {
    struct origin parent;
    struct optional flags;
    bool has_child;
};

static void release(struct resources *resources)
{
    fd_table_release(resources->table);
    working_folder_release(resources->folder);
    *resources = (struct resources){0};
}

/* Shares what `flags` name, and copies the rest. */
static struct resources inherit(struct resources from, uint64_t flags)
{
    if (flags & CLONE_FILES)
        from.table->users++;
    else
        from.table = fd_table_create(from.table);
    if (flags & CLONE_FS)
        from.folder->users++;
    else
        from.folder = working_folder_create(from.folder->name, from.folder->stamp);
    return from;
}

void fd_sharing_init(struct fd_sharing *sharing)
{
    *sharing = (struct fd_sharing){0};
    table_init(&sharing->threads, sizeof(struct sharing_thread));
}

void fd_sharing_deinit(struct fd_sharing *sharing)
{
    for (uint32_t id = 0; id < sharing->threads.count; id++) {
        struct sharing_thread *thread = table_value(&sharing->threads, id);
        release(&thread->own);
        release(&thread->if_process);
    }
    table_deinit(&sharing->threads);
    free(sharing->clones);
}

static struct sharing_thread *thread_of(struct fd_sharing *sharing, int32_t tid)
{
    return table_at(&sharing->threads, KEY_OF(tid));
}

/* Takes over `resources`, and returns them. */
static struct resources assign(struct fd_sharing *sharing, int32_t pid, int32_t tid,
                               struct resources resources)
{
    struct sharing_thread *thread = thread_of(sharing, tid);
    release(&thread->own);
    release(&thread->if_process);
    *thread = (struct sharing_thread){.own = resources, .pid = pid};
    return resources;
}

static struct resources known_resources(struct fd_sharing *sharing, int32_t pid, int32_t tid)
{
    const struct sharing_thread *thread = thread_of(sharing, tid);
    bool is_reused = pid != UNKNOWN_ID && thread->pid != UNKNOWN_ID && thread->pid != pid;
    return is_reused ? (struct resources){0} : thread->own;
}

static struct resources of_unknown_origin(const struct fd_sharing *sharing)
{
    return (struct resources){fd_table_create(NULL),
                              working_folder_create(sharing->unknown_folder, 0)};
}

static struct resources resources_of(struct fd_sharing *sharing, const struct origin *origin)
{
    struct resources known = known_resources(sharing, origin->pid, origin->tid);
    if (known.table)
        return known;
    if (origin->pid == UNKNOWN_ID) {
        sharing->strangers++;
        return assign(sharing, UNKNOWN_ID, origin->tid, of_unknown_origin(sharing));
    }

    known = known_resources(sharing, origin->pid, origin->pid);
    if (!known.table)
        known = assign(sharing, origin->pid, origin->pid, of_unknown_origin(sharing));
    return assign(sharing, origin->pid, origin->tid, inherit(known, SHARES_BOTH));
}

struct fd_table *fd_table_of(struct fd_sharing *sharing, const struct origin *origin)
{
    return resources_of(sharing, origin).table;
}

struct working_folder *working_folder_of(struct fd_sharing *sharing, const struct origin *origin)
{
    return resources_of(sharing, origin).folder;
}

struct fd_table *fd_sharing_unshare(struct fd_sharing *sharing, const struct origin *origin,
                                    uint64_t flags)
{
    struct resources own = resources_of(sharing, origin);
    uint64_t kept = ~flags | (own.table->users == 1 ? CLONE_FILES : 0);
    return (kept & SHARES_BOTH) == SHARES_BOTH
               ? own.table
               : assign(sharing, origin->pid, origin->tid, inherit(own, kept)).table;
}

static struct sharing_clone *clone_by(struct fd_sharing *sharing, int32_t tid)
{
    for (size_t i = 0; i < sharing->clone_count; i++)
        if (sharing->clones[i].parent.tid == tid)
            return &sharing->clones[i];
    return NULL;
}

static void give_birth(struct fd_sharing *sharing, const struct origin *parent, int32_t pid,
                       int32_t tid, struct optional flags)
{
    if (!flags.is_known && pid != UNKNOWN_ID)
        flags = known_if(true, pid == tid ? 0 : SHARES_BOTH);
    struct resources inherited = inherit(resources_of(sharing, parent), (uint64_t)flags.value);
    assign(sharing, pid, tid, flags.is_known ? inherited : (struct resources){0});
    if (!flags.is_known)
        thread_of(sharing, tid)->if_process = inherited;
    thread_of(sharing, tid)->is_newborn = true;
}

void fd_sharing_take_fork(struct fd_sharing *sharing, struct thread_ids parent,
                          struct thread_ids child)
{
    struct sharing_clone *clone = clone_by(sharing, parent.tid);
    if (clone)
        clone->has_child = true;
    give_birth(sharing, &(struct origin){.pid = parent.pid, .tid = parent.tid}, child.pid,
               child.tid, clone ? clone->flags : (struct optional){0});
}

void fd_sharing_take_end(struct fd_sharing *sharing, const struct origin *origin)
{
    /* The other threads find their table through the first. */
    const struct sharing_thread *thread = thread_of(sharing, origin->tid);
    const struct fd_table *table = thread->own.table;
    if (table && (origin->tid != origin->pid || (table->users == 1 && !thread->has_unseen_threads)))
        assign(sharing, origin->pid, origin->tid, (struct resources){0});
}

void fd_sharing_take_running(struct fd_sharing *sharing, int32_t pid)
{
    thread_of(sharing, pid)->has_unseen_threads = true;
}

void fd_sharing_enter_clone(struct fd_sharing *sharing, const struct call *call)
{
    /* clone3 keeps its flags in memory, where tracepoints do not look. */
    int8_t position = call->syscall->flags_arg;
    struct optional flags =
        known_if(call->syscall->effect == EFFECT_FORK || call_has_arg(call, position),
                 (int64_t)(call_arg(call, position) & SHARES_BOTH));
    RESERVE(sharing->clones, sharing->clone_capacity, sharing->clone_count + 1);
    sharing->clones[sharing->clone_count++] = (struct sharing_clone){call->origin, flags, false};
}

/* The child may return first. Then its parent is known only if one alone is waiting for a child. */
static void take_childs_return(struct fd_sharing *sharing, const struct origin *child)
{
    if (!thread_of(sharing, child->tid)->is_newborn) {
        struct sharing_clone *only = NULL;
        size_t waiting = 0;
        for (size_t i = 0; i < sharing->clone_count; i++) {
            if (!sharing->clones[i].has_child) {
                only = &sharing->clones[i];
                waiting++;
            }
        }
        assign(sharing, child->pid, child->tid, (struct resources){0});
        if (waiting == 1) {
            only->has_child = true;
            give_birth(sharing, &only->parent, child->pid, child->tid, only->flags);
        }
    }
    struct sharing_thread *thread = thread_of(sharing, child->tid);
    if (thread->if_process.table && child->pid == child->tid)
        assign(sharing, child->pid, child->tid, inherit(thread->if_process, SHARES_BOTH));
    release(&thread->if_process);
    thread->is_newborn = false;
}

void fd_sharing_finish_clone(struct fd_sharing *sharing, const struct call *call)
{
    if (call->has_result && call->result == 0 && !call->has_entry)
        take_childs_return(sharing, &call->origin);

    struct sharing_clone *clone = call->has_entry ? clone_by(sharing, call->origin.tid) : NULL;
    if (!clone)
        return;
    /* A child that has a table already has gone its own way, or is another pid namespace's. */
    int32_t child = call->has_result && call->result > 0 ? (int32_t)call->result : 0;
    if (child && !clone->has_child && !thread_of(sharing, child)->own.table)
        give_birth(sharing, &clone->parent, UNKNOWN_ID, child, clone->flags);
    *clone = sharing->clones[--sharing->clone_count];
}
