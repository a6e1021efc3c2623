/* Which tasks are recorded, and what is kept for each. The kernel frees that with the task. */
#ifndef RECORD_BPF_KERNEL_TASKS_H
#define RECORD_BPF_KERNEL_TASKS_H

#include "record/bpf/kernel/registers.h"
#include "record/bpf/kernel/ring.h"

/* A place in the tree of mounts, laid out as the kernel's struct path. */
struct place {
    struct vfsmount *mount;
    struct dentry *dentry;
};

/*
 * What a slot's name was made from. The kernel reuses each of these addresses, but a file for
 * which all are equal has the same name, unless something was renamed.
 */
struct name_source {
    struct opening opening;
    uint64_t mount;
    uint64_t dentry;
    uint64_t name_hash; /* It covers the address of the folder. */
    uint64_t operations;
    uint64_t renames; /* 0 if the slot is empty. */
    int64_t fd;
    uint32_t connects; /* For a socket, the count when its peer was sent. */
    uint32_t kind;     /* enum file_kind, once it has been sent. */
};

/* The mappings of one syscall, while they are being sent. */
struct code_report {
    struct mapping_record record;
    uint64_t file; /* Its address, or 0. */
    uint64_t next; /* Where a search of areas goes on, */
    uint64_t end;  /* and where it ends. */
    uint32_t drafter;
    uint32_t is_code;
    uint32_t has_failed;
    uint32_t has_sent;
    uint32_t has_new_binary;
    uint32_t has_fresh_binary; /* It is new, and was written just before or during the recording. */
};

enum {
    FILE_COPY_WORDS = 64 /* More than the kernel's struct file has. */
};

/* The page fault that a thread is in. */
struct fault_state {
    uint64_t entry_time; /* 0 outside one. */
    uint64_t fetched;    /* The thread's counters then. */
    uint64_t dirtied;
    uint64_t address;
    uint64_t charged;            /* As the thread's, then. */
    uint64_t start, end, offset; /* Of the last area that was named. */
    struct call_record record;
};

struct thread_state {
    int32_t tid; /* 0 until the reader has been told of the thread. */
    uint64_t comm[COMM_SIZE / sizeof(uint64_t)];

    /* Of the call under way. */
    uint64_t args[ARG_COUNT];
    uint64_t entry_time; /* 0 if the entry was not seen. */
    uint32_t is_spoiled; /* Something that its record would refer to could not be sent. */
    uint32_t is_in_exec;
    uint32_t has_datagrams;
    uint64_t moved_file; /* Its address, if the position in it is to be looked at again. */

    uint64_t charged; /* The part of its counters that has been accounted for. */
    uint32_t has_baseline;
    uint32_t has_batch; /* It has submitted requests in this syscall. */
    uint64_t iocbs;     /* The array of io_submit. */

    uint64_t image; /* The mark's. */
    uint32_t last_stack;
    uint64_t interrupted_sp; /* Where it last left its own stack for a signal's. */
    uint64_t signal_stack;
    uint64_t signal_stack_size;
    union {
        struct call_record call;
        struct request_record request;
    };
    struct completion_record completion;
    struct peer_record peer;
    struct fault_state fault;
    struct leaf_registers leaf;
    struct name_source names[NAME_SLOTS];
    struct code_report report;
    struct opening streams[STREAM_COUNT]; /* The mark's, during an exec. */
    uint64_t file_copy[FILE_COPY_WORDS];
};

#define TASK_STORAGE(value_type)                 \
    struct {                                     \
        __uint(type, BPF_MAP_TYPE_TASK_STORAGE); \
        __uint(map_flags, BPF_F_NO_PREALLOC);    \
        __type(key, int);                        \
        __type(value, value_type);               \
    }

TASK_STORAGE(struct process_mark) marks SEC(".maps");
TASK_STORAGE(struct thread_state) threads SEC(".maps");

/* By the image of a process, and by the hash of a binary. */
struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, MAX_PLANS);
    __type(key, uint64_t);
    __type(value, struct runtime_plan);
} plans SEC(".maps");

/* NULL for a process without a runtime. */
static __always_inline const struct runtime_plan *plan_of(const struct process_mark *mark)
{
    const struct control *control = the_control();
    return control && control->has_plans ? bpf_map_lookup_elem(&plans, &(uint64_t){mark->image})
                                         : NULL;
}

/* The reader never looks at these, since all processes add to `renames`. */
struct epochs {
    uint64_t renames;
    uint64_t spaces;
    uint64_t connects;
    uint64_t worker_count; /* The slots of io_workers that have ever been used. */
};
ARRAY(struct epochs, 1, 0) epoch_counters SEC(".maps");

static __always_inline struct epochs *the_epochs(void)
{
    return element(&epoch_counters, 0);
}

/* NULL if the process is not recorded. */
static __always_inline struct process_mark *mark_of(struct task_struct *task)
{
    /* Most tasks have no storage at all, which takes no call of a helper to see. */
    struct task_struct *leader = task->group_leader;
    return leader->bpf_storage ? bpf_task_storage_get(&marks, leader, NULL, 0) : NULL;
}

static __always_inline struct thread_state *state_of(struct task_struct *task)
{
    return bpf_task_storage_get(&threads, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
}

/* The reader numbers those that it marks itself from the top down. */
static __always_inline void renew_space(struct process_mark *mark)
{
    struct epochs *epochs = the_epochs();
    if (epochs)
        mark->space = __sync_fetch_and_add(&epochs->spaces, 1) + 1;
}

static __always_inline int32_t id_of(const struct task_struct *task)
{
    const struct control *control = the_control();
    int32_t id = 0;
    uint64_t numbers = (uint64_t)&READ(task, thread_pid)->numbers[0].nr;
    if (control)
        bpf_probe_read_kernel(
            &id, sizeof id,
            as_pointer(numbers + (uint64_t)control->pid_level * bpf_core_type_size(struct upid)));
    return id;
}

GLOBAL int send_thread(struct thread_state *thread)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    struct thread_record record = {head_of(RECORD_THREAD, id_of(task)), id_of(task->group_leader),
                                   ""};
    if (!thread)
        return false;
    __builtin_memcpy(record.comm, thread->comm, sizeof record.comm);
    thread->tid = send(&record, sizeof record) ? record.head.tid : 0;
    return thread->tid != 0;
}

/* Tells the reader of a thread that is new, or has a new name. No record of it may come before. */
static __always_inline bool introduce(struct thread_state *thread, const struct task_struct *task)
{
    const uint64_t *comm = (const void *)task->comm;
    if (thread->tid && thread->comm[0] == comm[0] && thread->comm[1] == comm[1])
        return true;
    thread->comm[0] = comm[0];
    thread->comm[1] = comm[1];
    return send_thread(thread);
}

static __always_inline uint64_t arg_at(const struct thread_state *thread, int64_t position)
{
    uint64_t index = opaque((uint64_t)position);
    return index < ARG_COUNT ? thread->args[index] : 0;
}

#endif
