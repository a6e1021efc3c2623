/*
 * The tracepoints. They run for every task on the machine, so each first leaves if the syscall is
 * not watched, or the process has no mark. Of an unmarked process only renames are counted, without
 * names, since they can change the path of a file that a recorded process has open.
 *
 * A file is named at the entry. All else is done at the exit: the callers are still the same, and
 * one record then says everything. A call's cost is spread over the two tracepoints, two clock
 * readings, and the reads of the file and the stack.
 */
#include <asm-generic/mman-common.h>
#include <linux/sched.h>

#include "record/bpf/kernel/faults.h"
#include "record/bpf/kernel/io_uring.h"

/* The kernel keeps its helpers for programs whose licence is compatible with its own. */
char program_license[] SEC("license") = "Dual MIT/GPL";

enum {
    MMAP_FD_ARG = 4,
    MMAP_OFFSET_ARG = 5,
    MMAP_FLAGS_ARG = 3,
    PROTECTION_ARG = 2,
    NEW_SIZE_ARG = 2,
    SIGNAL_OF_SECCOMP = 31, /* SIGSYS */
};

/* The arguments of the tracepoints. */
struct syscall_arguments {
    const struct pt_regs *registers;
    long value; /* At the entry the syscall's number, and at the exit its result. */
};

struct newtask_arguments {
    struct task_struct *child;
    uint64_t clone_flags;
};

static __always_inline const struct watched_call *watched(const struct control *control,
                                                          uint64_t number)
{
    return control ? watched_in(control->watched, SYSCALL_NUMBER_LIMIT, number) : NULL;
}

SEC("tp_btf/sys_enter")
int enter_syscall(const struct syscall_arguments *tracepoint)
{
    const struct control *control = the_control();
    const struct watched_call *call = watched(control, (uint64_t)tracepoint->value);
    if (!call || call->action > ACTION_EXEC)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    if (call->action == ACTION_EXIT) {
        let_last_stacks_be_walked(mark_of(task));
        return 0;
    }
    struct thread_state *thread = state_for_call(task);
    if (!thread)
        return 0;
    take_charge(thread, task);
    if (call->action == ACTION_EXEC) {
        thread->is_in_exec = true;
        /* It ends the first thread, and its mark. This thread's state then stands in for that. */
        const struct process_mark *mark = mark_of(task);
        if (mark)
            __builtin_memcpy(thread->streams, mark->streams, sizeof thread->streams);
        return 0;
    }
    read_args(tracepoint->registers, thread->args);
    if (call->action == ACTION_AIO_SUBMIT) {
        if (control->takes_calls)
            submit_iocbs(thread);
        return 0;
    }
    name_files(thread, call, file_of_call(thread, call), DRAFTER_ENTRY);
    thread->entry_time = bpf_ktime_get_ns();
    return 0;
}

static __always_inline void name_opened(struct thread_state *thread, int32_t fd)
{
    uint64_t slot = opaque((uint32_t)fd) % DESCRIPTOR_SLOTS;
    /* The same file may have been opened by another name before. */
    thread->names[slot].renames = 0;
    name_descriptor(thread, (uint32_t)slot, fd, DRAFTER_EXIT);
}

/* Another thread may have moved the position too, and then nobody knows which went first. */
static __always_inline void confirm_offset(struct thread_state *thread)
{
    struct call_record *record = &thread->call;
    const struct file *file = as_pointer(thread->moved_file);
    if (kernel_word(&file->f_pos) ==
        record->offset + (record->result > 0 ? (uint64_t)record->result : 0))
        record->head.flags |= CALL_HAS_OFFSET;
}

/* Completes the thread's record, and returns whether it is in the ring. */
GLOBAL int send_call(struct thread_state *thread, const struct watched_call *call,
                     struct process_mark *mark)
{
    struct control *control = the_control();
    if (!thread || !call || !mark || !control || thread->is_spoiled)
        return false;
    enum room room = make_room_for_call(control);
    if (room == NO_ROOM || !read_arguments(thread, call, DRAFTER_EXIT))
        return false;
    struct call_record *record = &thread->call;
    if (call->action == ACTION_OPEN && record->result >= 0)
        name_opened(thread, record->result);
    int stack =
        call->flags & WATCH_QUIETLY ? STACK_UNKNOWN : stack_in_lane(thread, mark, LANE_OF_CALLS);
    if (stack == STACK_NOT_SENT || thread->is_spoiled)
        return false;
    record->stack = (uint32_t)stack;
    if (call->size_form > SIZE_IN_ARG)
        measure_vectors(thread, call->size_form);
    bool is_filling = room == LITTLE_ROOM;
    return bpf_ringbuf_output(&ring, record, sizeof *record, wake_flag(control, is_filling)) == 0;
}

/* The end of a syscall that submitted requests goes as a call, of another kind. */
static __always_inline void finish_call(struct thread_state *thread,
                                        const struct watched_call *call,
                                        const struct pt_regs *registers, long result,
                                        struct process_mark *mark, uint64_t now)
{
    struct cpu_tally *tally = own_tally();
    if (!tally)
        return;
    tally->calls++;
    if (!thread) {
        tally->lost_calls++;
        return;
    }
    struct call_record *record = &thread->call;
    stamp_head(&record->head, call->action >= ACTION_AIO_SUBMIT ? RECORD_BATCH : RECORD_CALL,
               thread->tid);
    record->head.flags |= thread->entry_time ? CALL_HAS_ENTRY : 0;
    record->time = thread->entry_time ? thread->entry_time : now;
    record->duration = now - record->time;
    record->result = (int32_t)result;
    record->disk = take_charge(thread, bpf_get_current_task_btf());
    if (thread->moved_file && thread->entry_time)
        confirm_offset(thread);
    thread->leaf = leaf_of(registers);
    tally->lost_calls += !send_call(thread, call, mark);
}

/* A folder that the reader misses only has its links followed, so that is no loss. */
GLOBAL int send_chdir(struct thread_state *thread, const struct watched_call *call)
{
    if (!thread || !call || thread->is_spoiled)
        return 0;
    struct chdir_record record = {head_of(RECORD_CHDIR, thread->tid), thread->call.fd};
    name_file(thread, SLOT_OF_NEW_FOLDER, 0, WORKING_FOLDER, DRAFTER_EXIT);
    if (!thread->is_spoiled &&
        (call->path_arg < 0 || send_path_argument(thread->tid, thread->args[0], SLOT_OF_ARGUMENT,
                                                  WORKING_FOLDER, DRAFTER_EXIT)))
        send(&record, sizeof record);
    return 0;
}

/* Needs the arguments. */
GLOBAL int report_code(struct thread_state *thread, struct process_mark *mark, uint32_t action,
                       uint64_t result)
{
    if (!thread || !mark)
        return 0;
    const struct task_struct *task = bpf_get_current_task_btf();
    const uint64_t *args = thread->args;
    struct code_report *report = begin_report(thread, mark, DRAFTER_EXIT, !introduce(thread, task));
    if (action == ACTION_MAP)
        report_mmap(
            report,
            args[MMAP_FLAGS_ARG] & MAP_ANONYMOUS ? NULL : file_at(task, (int32_t)args[MMAP_FD_ARG]),
            result, args[1], args[MMAP_OFFSET_ARG]);
    else if (action == ACTION_PROTECT)
        report_range(report, args[0], args[0] + args[1]);
    else
        report_range(report, result, result + args[NEW_SIZE_ARG]);
    settle_report(report, mark);
    return 0;
}

static __always_inline void finish_mapping(struct task_struct *task, struct process_mark *mark,
                                           const struct pt_regs *registers, uint32_t action,
                                           long result)
{
    uint64_t args[ARG_COUNT];
    read_args(registers, args);
    if (result < 0 || !(action == ACTION_REMAP || args[PROTECTION_ARG] & PROT_EXEC))
        return;
    struct thread_state *thread = state_of(task);
    if (!thread) {
        mark->is_astray = true;
        count_lost_side_band();
        return;
    }
    read_args(registers, thread->args);
    report_code(thread, mark, action, (uint64_t)result);
}

/* seccomp has sent a signal instead, and put the syscall's number where its result would be. */
static __always_inline bool is_trapped(const struct task_struct *task)
{
    return task->pending.signal.sig[0] >> (SIGNAL_OF_SECCOMP - 1) & 1;
}

/* For the calls that have no record of their own. */
static __always_inline void finish_other(struct task_struct *task, struct process_mark *mark,
                                         const struct pt_regs *registers, uint32_t action,
                                         long result)
{
    struct epochs *epochs = the_epochs();
    const struct control *control = the_control();
    if (action >= ACTION_MAP) {
        finish_mapping(task, mark, registers, action, result);
    } else if (action == ACTION_CONNECT && epochs) {
        __sync_fetch_and_add(&epochs->connects, 1);
    } else if (action == ACTION_ACCEPT && result >= 0) {
        note_listener(file_at(task, (int32_t)result));
    } else if (action == ACTION_AIO_REAP && result > 0 && control && control->takes_calls) {
        struct thread_state *thread = state_of(task);
        if (!thread)
            return;
        read_args(registers, thread->args);
        reap_events(thread, result);
    }
}

/* Returns whether a record is due. */
static __always_inline bool prepare_exit(struct thread_state *thread,
                                         const struct watched_call *call,
                                         const struct pt_regs *registers)
{
    if (call->action >= ACTION_AIO_SUBMIT) {
        bool has_batch = thread->has_batch;
        thread->has_batch = thread->is_in_exec = thread->is_spoiled = false;
        return has_batch && thread->tid;
    }
    if (thread->entry_time)
        return true;
    /* It was under way when the recording began, or seccomp refused it before the tracepoint. */
    if (is_trapped(bpf_get_current_task_btf()))
        return false;
    read_args(registers, thread->args);
    name_files(thread, call, file_of_call(thread, call), DRAFTER_EXIT);
    return true;
}

SEC("tp_btf/sys_exit")
int exit_syscall(const struct syscall_arguments *tracepoint)
{
    const struct pt_regs *registers = tracepoint->registers;
    long result = tracepoint->value;
    const struct control *control = the_control();
    const struct watched_call *call = watched(control, syscall_number(registers));
    if (!call)
        return 0;
    struct epochs *epochs = call->flags & WATCH_RENAMES && result == 0 ? the_epochs() : NULL;
    if (epochs)
        __sync_fetch_and_add(&epochs->renames, 1);
    struct task_struct *task = bpf_get_current_task_btf();
    struct process_mark *mark = call->action == ACTION_WATCH ? NULL : mark_for_call(task);
    if (!mark)
        return 0;
    uint64_t now = bpf_ktime_get_ns();
    let_reader_catch_up(mark);
    if (call->action > ACTION_RING_ENTER) {
        finish_other(task, mark, registers, call->action, result);
        return 0;
    }

    struct thread_state *thread = state_of(task);
    if (thread && !prepare_exit(thread, call, registers))
        return 0;
    if (call->action != ACTION_CHDIR && control->takes_calls)
        finish_call(thread, call, registers, result, mark, now);
    else if (call->action == ACTION_CHDIR && result == 0)
        send_chdir(thread, call);
    if (thread)
        thread->entry_time = 0;
    return 0;
}

/* The child has not run yet. */
SEC("tp_btf/task_newtask")
int start_task(const struct newtask_arguments *tracepoint)
{
    struct task_struct *child = tracepoint->child;
    struct task_struct *task = bpf_get_current_task_btf();
    struct process_mark *mark = mark_of(task);
    if (mark && child->flags & PF_IO_WORKER)
        add_worker(child, task);
    if (!mark || tracepoint->clone_flags & CLONE_THREAD)
        return 0;
    note_streams(mark);
    struct process_mark inherited = *mark;
    struct fork_record record = {head_of(RECORD_FORK, id_of(child)), id_of(task->group_leader)};
    inherited.is_astray |= !send(&record, sizeof record);
    if (!bpf_task_storage_get(&marks, child, &inherited, BPF_LOCAL_STORAGE_GET_F_CREATE) ||
        inherited.is_astray != mark->is_astray)
        count_lost_side_band();
    return 0;
}

SEC("tp_btf/sched_process_exec")
int exec_process(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    bool has_mark = mark_of(task);
    if (!has_mark && !bpf_task_storage_get(&threads, task, NULL, 0))
        return 0;
    struct process_mark *mark =
        bpf_task_storage_get(&marks, task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
    struct thread_state *thread = state_of(task);
    if (!mark || !thread) {
        count_lost_side_band();
        return 0;
    }
    if (!has_mark) {
        __builtin_memcpy(mark->streams, thread->streams, sizeof mark->streams);
        mark->has_streams = true;
    }
    note_streams(mark);
    forget_names(thread);
    thread->signal_stack_size = thread->fault.end = thread->fault.start = 0;
    thread->is_in_exec = false;
    struct cpu_tally *tally = own_tally();
    if (tally)
        __sync_fetch_and_add(&tally->charged_at_exec, take_charge(thread, task));
    struct record_head record = head_of(RECORD_EXEC, id_of(task));
    renew_space(mark);
    mark->image = mark->space;
    struct code_report *report = begin_report(
        thread, mark, DRAFTER_EXEC, !send(&record, sizeof record) || !introduce(thread, task));
    report_exec(report, task->mm);
    mark->is_astray = false;
    settle_report(report, mark);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int exit_task(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct process_mark *mark = mark_of(task);
    if (!mark)
        return 0;
    struct thread_state *thread = state_of(task);
    if (task->flags & PF_IO_WORKER)
        take_workers_charge(bpf_get_current_task());
    else if (thread)
        take_charge(thread, task);
    if (task->signal->live.counter)
        return 0;
    let_reader_catch_up(mark);
    struct record_head record = head_of(RECORD_EXIT, id_of(task->group_leader));
    if (!send(&record, sizeof record))
        count_lost_side_band();
    return 0;
}

/* If the handler runs on a stack of its own, a copy of that alone would lack the callers. */
SEC("tp_btf/signal_deliver")
int deliver_signal(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_state *thread = task->sas_ss_size && mark_of(task) ? state_of(task) : NULL;
    uint64_t sp = thread ? leaf_of(user_registers()).sp : 0;
    if (thread && sp - task->sas_ss_sp >= task->sas_ss_size) {
        thread->interrupted_sp = sp;
        thread->signal_stack = task->sas_ss_sp;
        thread->signal_stack_size = task->sas_ss_size;
    }
    return 0;
}

/* Attached to nothing. The reader runs it once, on itself. */
SEC("raw_tp")
int learn_surroundings(void)
{
    struct control *control = the_control();
    if (!control)
        return 0;
    control->pid_level = bpf_get_current_task_btf()->thread_pid->level;
    control->start_time = bpf_ktime_get_ns();
    control->counts_disk = has_counters(bpf_get_current_task_btf());
    return 0;
}
