#include "process/fd_sharing.h"

#include <sched.h>
#include <stdlib.h>

#include "util/memory.h"

struct sharing_thread {
    struct fd_table *table; /* NULL if the thread is not known, or has ended. */
    int32_t pid;
    struct fd_table
        *if_process; /* A newborn's inheritance, until its pid shows that it is no thread. */
    bool is_newborn; /* Its parent is known, and it has not yet returned from the clone. */
};

enum inheritance {
    INHERITS_UNKNOWN,
    INHERITS_COPY,
    INHERITS_SAME,
};

struct sharing_clone {
    struct origin parent;
    enum inheritance inheritance;
    bool has_child;
};

void fd_sharing_init(struct fd_sharing *sharing)
{
    *sharing = (struct fd_sharing){0};
    table_init(&sharing->threads, sizeof(struct sharing_thread));
}

void fd_sharing_deinit(struct fd_sharing *sharing)
{
    for (uint32_t id = 0; id < sharing->threads.count; id++) {
        struct sharing_thread *thread = table_value(&sharing->threads, id);
        fd_table_release(thread->table);
        fd_table_release(thread->if_process);
    }
    table_deinit(&sharing->threads);
    free(sharing->clones);
}

static struct sharing_thread *thread_of(struct fd_sharing *sharing, int32_t tid)
{
    return table_at(&sharing->threads, KEY_OF(tid));
}

/* Takes over one use of `table`, which may be NULL. */
static struct fd_table *assign(struct fd_sharing *sharing, int32_t pid, int32_t tid,
                               struct fd_table *table)
{
    struct sharing_thread *thread = thread_of(sharing, tid);
    fd_table_release(thread->table);
    fd_table_release(thread->if_process);
    *thread = (struct sharing_thread){.table = table, .pid = pid};
    return table;
}

static struct fd_table *shared(struct fd_table *table)
{
    table->users++;
    return table;
}

static struct fd_table *known_table(struct fd_sharing *sharing, int32_t pid, int32_t tid)
{
    const struct sharing_thread *thread = thread_of(sharing, tid);
    bool is_reused = pid != UNKNOWN_ID && thread->pid != UNKNOWN_ID && thread->pid != pid;
    return is_reused ? NULL : thread->table;
}

static struct fd_table *table_of_unknown_origin(const struct fd_sharing *sharing)
{
    struct fd_table *table = fd_table_create(NULL);
    table->folder = sharing->unknown_folder;
    return table;
}

struct fd_table *fd_table_of(struct fd_sharing *sharing, const struct origin *origin)
{
    struct fd_table *table = known_table(sharing, origin->pid, origin->tid);
    if (table)
        return table;
    if (origin->pid == UNKNOWN_ID) {
        sharing->strangers++;
        return assign(sharing, UNKNOWN_ID, origin->tid, table_of_unknown_origin(sharing));
    }

    table = known_table(sharing, origin->pid, origin->pid);
    if (!table)
        table = assign(sharing, origin->pid, origin->pid, table_of_unknown_origin(sharing));
    return assign(sharing, origin->pid, origin->tid, shared(table));
}

struct fd_table *fd_sharing_unshare(struct fd_sharing *sharing, const struct origin *origin)
{
    struct fd_table *table = fd_table_of(sharing, origin);
    return table->users == 1 ? table
                             : assign(sharing, origin->pid, origin->tid, fd_table_create(table));
}

static struct sharing_clone *clone_by(struct fd_sharing *sharing, int32_t tid)
{
    for (size_t i = 0; i < sharing->clone_count; i++)
        if (sharing->clones[i].parent.tid == tid)
            return &sharing->clones[i];
    return NULL;
}

static void give_birth(struct fd_sharing *sharing, const struct origin *parent, int32_t pid,
                       int32_t tid, enum inheritance inheritance)
{
    if (inheritance == INHERITS_UNKNOWN && pid != UNKNOWN_ID)
        inheritance = pid == tid ? INHERITS_COPY : INHERITS_SAME;
    struct fd_table *table = fd_table_of(sharing, parent);
    struct fd_table *inherited =
        inheritance == INHERITS_SAME ? shared(table) : fd_table_create(table);
    assign(sharing, pid, tid, inheritance == INHERITS_UNKNOWN ? NULL : inherited);
    if (inheritance == INHERITS_UNKNOWN)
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
               child.tid, clone ? clone->inheritance : INHERITS_UNKNOWN);
}

void fd_sharing_take_end(struct fd_sharing *sharing, const struct origin *origin)
{
    /* The other threads find their table through the first. */
    const struct fd_table *table = thread_of(sharing, origin->tid)->table;
    if (table && (origin->tid != origin->pid || table->users == 1))
        assign(sharing, origin->pid, origin->tid, NULL);
}

void fd_sharing_enter_clone(struct fd_sharing *sharing, const struct call *call)
{
    /* clone3 keeps its flags in memory, where tracepoints do not look. */
    enum inheritance inheritance =
        call->syscall->effect == EFFECT_FORK ? INHERITS_COPY : INHERITS_UNKNOWN;
    if (call_has_arg(call, call->syscall->flags_arg))
        inheritance =
            call_arg(call, call->syscall->flags_arg) & CLONE_FILES ? INHERITS_SAME : INHERITS_COPY;
    RESERVE(sharing->clones, sharing->clone_capacity, sharing->clone_count + 1);
    sharing->clones[sharing->clone_count++] =
        (struct sharing_clone){call->origin, inheritance, false};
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
        assign(sharing, child->pid, child->tid, NULL);
        if (waiting == 1) {
            only->has_child = true;
            give_birth(sharing, &only->parent, child->pid, child->tid, only->inheritance);
        }
    }
    struct sharing_thread *thread = thread_of(sharing, child->tid);
    if (thread->if_process && child->pid == child->tid)
        assign(sharing, child->pid, child->tid, shared(thread->if_process));
    fd_table_release(thread->if_process);
    thread->if_process = NULL;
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
    if (child && !clone->has_child && !thread_of(sharing, child)->table)
        give_birth(sharing, &clone->parent, UNKNOWN_ID, child, clone->inheritance);
    *clone = sharing->clones[--sharing->clone_count];
}
