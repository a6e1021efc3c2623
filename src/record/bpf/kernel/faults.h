/*
 * Page faults, from the kernel's software events at their start and their end. One is kept only if
 * the thread was charged for storage meanwhile, which read-ahead does in minor faults too.
 */
#ifndef RECORD_BPF_KERNEL_FAULTS_H
#define RECORD_BPF_KERNEL_FAULTS_H

#include "record/bpf/kernel/calls.h"
#include "record/bpf/kernel/stacks.h"

/* As struct bpf_perf_event_data. */
struct fault_event {
    uint64_t registers[USER_REGISTER_COUNT];
    uint64_t period;
    uint64_t address;
};

struct faulted_area {
    uint64_t start, end, offset;
    uint64_t file;
};

/* NULL unless its faults are recorded now. */
static __always_inline struct thread_state *state_for_fault(struct task_struct *task)
{
    struct thread_state *thread = has_counters(task) ? state_for_call(task) : NULL;
    return thread && !thread->is_in_exec && !(task->flags & PF_IO_WORKER) ? thread : NULL;
}

SEC("perf_event")
int begin_fault(const struct fault_event *event)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_state *thread = state_for_fault(task);
    if (!thread)
        return 0;
    if (!thread->has_baseline)
        take_charge(thread, task);
    struct fault_state *fault = &thread->fault;
    /* A signal ends the wait for the disk with no event, and the instruction then faults again. */
    if (fault->entry_time && fault->address == event->address && fault->charged == thread->charged)
        return 0;
    fault->fetched = task->ioac.read_bytes;
    fault->dirtied = task->ioac.write_bytes;
    fault->address = event->address;
    fault->charged = thread->charged;
    fault->entry_time = bpf_ktime_get_ns();
    return 0;
}

static long describe_faulted(struct task_struct *task, struct vm_area_struct *found,
                             struct faulted_area *area)
{
    (void)task;
    *area = (struct faulted_area){found->vm_start, found->vm_end, offset_of_area(found),
                                  (uint64_t)READ(found, vm_file)};
    return 0;
}

/* Returns false for memory that has no file: that was swapped out. */
GLOBAL int name_faulted_file(struct thread_state *thread, uint64_t address)
{
    const struct control *control = the_control();
    if (!thread || !control)
        return false;
    struct fault_state *fault = &thread->fault;
    struct faulted_area area = {0};
    /* While another thread changes the mappings, only the last area is known. */
    if (!bpf_find_vma(bpf_get_current_task_btf(), address, describe_faulted, &area, 0)) {
        if (!area.file)
            return false;
        name_file(thread, SLOT_OF_MAPPED, area.file, -1, DRAFTER_FAULT);
        fault->start = area.start;
        fault->end = thread->is_spoiled ? area.start : area.end;
        fault->offset = area.offset;
    }
    if (address - fault->start < fault->end - fault->start)
        fault->record.head.flags |= CALL_HAS_FILE | CALL_HAS_OFFSET;
    fault->record.offset =
        ((address - fault->start) & ~((uint64_t)control->page_size - 1)) + fault->offset;
    return true;
}

/* It may be inside a syscall, whose part of the thread's state it leaves alone. */
static __always_inline void send_fault(struct thread_state *thread, struct task_struct *task,
                                       uint64_t address)
{
    struct call_record *record = &thread->fault.record;
    struct process_mark *mark = mark_of(task);
    uint32_t was_spoiled = thread->is_spoiled;
    thread->is_spoiled = !has_room() || !introduce(thread, task);
    record->head = head_of(RECORD_FAULT, thread->tid);
    if (mark && (thread->is_spoiled || name_faulted_file(thread, address))) {
        thread->charged += record->disk + record->requested;
        add_to_tally(record->disk + record->requested);
        thread->leaf = leaf_of(user_registers());
        int stack =
            thread->is_spoiled ? STACK_NOT_SENT : stack_in_lane(thread, mark, LANE_OF_FAULTS);
        record->stack = (uint32_t)stack;
        send_counted(record, sizeof *record, stack != STACK_NOT_SENT);
    }
    thread->is_spoiled = was_spoiled;
}

SEC("perf_event")
int end_fault(const struct fault_event *event)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_state *thread = state_for_fault(task);
    if (!thread || !thread->fault.entry_time)
        return 0;
    struct fault_state *fault = &thread->fault;
    struct call_record *record = &fault->record;
    record->time = fault->entry_time;
    record->disk = task->ioac.read_bytes - fault->fetched;
    record->requested = task->ioac.write_bytes - fault->dirtied;
    fault->entry_time = 0;
    const struct control *control = record->disk || record->requested ? the_control() : NULL;
    if (!control || !control->takes_calls)
        return 0;
    record->duration = bpf_ktime_get_ns() - record->time;
    send_fault(thread, task, event->address);
    return 0;
}

#endif
