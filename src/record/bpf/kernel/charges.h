/*
 * The bytes that the kernel charges a thread for storage. Every one is added to the tally, and the
 * reader compares that with what the records explain.
 */
#ifndef RECORD_BPF_KERNEL_CHARGES_H
#define RECORD_BPF_KERNEL_CHARGES_H

#include "record/bpf/kernel/tasks.h"

enum {
    PF_IO_WORKER = 0x10,
    MAX_IO_WORKERS = 1024,
};

/* One of io_uring's threads. It passes no tracepoint of ours, so others read its counters. */
struct io_worker_slot {
    uint64_t task; /* 0 if the slot is free. */
    uint64_t leader;
    uint64_t charged;
};

ARRAY(struct io_worker_slot, MAX_IO_WORKERS, 0) io_workers SEC(".maps");

static __always_inline bool has_counters(const struct task_struct *task)
{
    return bpf_core_field_exists(task->ioac.read_bytes);
}

static __always_inline void add_to_tally(uint64_t bytes)
{
    struct cpu_tally *tally = bytes ? own_tally() : NULL;
    if (tally)
        __sync_fetch_and_add(&tally->charged, bytes);
}

/* What has been charged since it was last called. */
static __always_inline uint64_t take_charge(struct thread_state *thread,
                                            const struct task_struct *task)
{
    uint64_t total = has_counters(task) ? task->ioac.read_bytes + task->ioac.write_bytes : 0;
    if (!thread->has_baseline) {
        const struct control *control = the_control();
        thread->has_baseline = true;
        thread->charged =
            control && task->start_time < control->start_time ? total : thread->charged;
    }
    uint64_t bytes = total - thread->charged;
    if (!bytes || task->flags & PF_IO_WORKER)
        return 0;
    thread->charged = total;
    add_to_tally(bytes);
    return bytes;
}

struct worker_search {
    uint64_t task;
    uint64_t leader;
    uint64_t bytes;
};

static long claim_slot(uint32_t index, const struct worker_search *search)
{
    struct io_worker_slot *slot = element(&io_workers, index);
    struct epochs *epochs = the_epochs();
    if (!slot || !epochs || __sync_val_compare_and_swap(&slot->task, 0, search->task))
        return 0;
    slot->charged = 0;
    slot->leader = search->leader;
    if (index >= epochs->worker_count)
        __sync_fetch_and_add(&epochs->worker_count, 1);
    return 1;
}

static __always_inline void add_worker(const struct task_struct *child,
                                       const struct task_struct *parent)
{
    struct worker_search search = {(uint64_t)child, .leader = (uint64_t)READ(parent, group_leader)};
    bpf_loop(MAX_IO_WORKERS, claim_slot, &search, 0);
}

static long collect_slot(uint32_t index, struct worker_search *search)
{
    struct io_worker_slot *slot = element(&io_workers, index);
    if (!slot || slot->leader != search->leader || (search->task && slot->task != search->task))
        return 0;
    const struct task_struct *task = as_pointer(slot->task);
    uint64_t before = slot->charged;
    uint64_t total =
        has_counters(task) ? READ(task, ioac.read_bytes) + READ(task, ioac.write_bytes) : 0;
    if (total > before && slot->task == (uint64_t)task &&
        __sync_val_compare_and_swap(&slot->charged, before, total) == before)
        search->bytes += total - before;
    if (search->task)
        slot->leader = slot->task = 0;
    return 0;
}

/* As take_charge, for this process's workers; or only for one that ends, whose slot it frees. */
GLOBAL uint64_t take_workers_charge(uint64_t ending)
{
    const struct epochs *epochs = the_epochs();
    struct worker_search search = {
        ending, .leader = (uint64_t)READ(bpf_get_current_task_btf(), group_leader)};
    if (epochs)
        bpf_loop((uint32_t)epochs->worker_count, collect_slot, &search, 0);
    add_to_tally(search.bytes);
    return search.bytes;
}

#endif
