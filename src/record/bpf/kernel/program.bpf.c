/*
 * The tracepoints. They run for every task on the machine, so each first leaves if the syscall is
 * not watched, or the process has no mark.
 *
 * A file is named at the entry, since another thread may close it during the call. All else is done
 * at the exit: the callers are still the same, and one record then says everything.
 */
#include <asm-generic/mman-common.h>
#include <linux/sched.h>

#include "record/bpf/kernel/sizes.h"
#include "record/bpf/kernel/stacks.h"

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
    uint64_t index = opaque(number);
    return control && index < SYSCALL_NUMBER_LIMIT && control->watched[index].action
               ? &control->watched[index]
               : NULL;
}

static __always_inline int32_t descriptor_of(const struct thread_state *thread,
                                             const struct watched_call *call)
{
    return call->descriptor_arg < 0 ? WORKING_FOLDER
                                    : (int32_t)arg_at(thread, call->descriptor_arg);
}

/* Needs the arguments. */
GLOBAL int name_files(struct thread_state *thread, const struct watched_call *call,
                      uint32_t drafter)
{
    if (!thread || !call)
        return 0;
    thread->is_spoiled = !introduce(thread, bpf_get_current_task_btf());
    if (thread->is_spoiled)
        return 0;
    int32_t fd = descriptor_of(thread, call);
    if (call->action != ACTION_IO)
        name_descriptor(thread, SLOT_OF_FOLDER, fd, drafter);
    else if (call->descriptor_arg >= 0)
        name_descriptor(thread, (uint32_t)fd % DESCRIPTOR_SLOTS, fd, drafter);
    if (call->source_arg >= 0)
        name_descriptor(thread, SLOT_OF_SOURCE, (int32_t)arg_at(thread, call->source_arg), drafter);
    return 0;
}

/* NULL unless the task is recorded now, and makes a call of this machine's own width. */
static __always_inline struct process_mark *mark_for_call(struct task_struct *task)
{
    struct process_mark *mark = mark_of(task);
    if (!mark || !mark->space || is_compat_call(task))
        return NULL;
    if (!mark->has_streams)
        note_streams(mark);
    return mark;
}

/* As mark_for_call. A thread that the reader was told of has the mark, which spares a lookup. */
static __always_inline struct thread_state *state_for_call(struct task_struct *task)
{
    struct thread_state *thread =
        task->bpf_storage ? bpf_task_storage_get(&threads, task, NULL, 0) : NULL;
    if (thread && thread->tid)
        return is_compat_call(task) ? NULL : thread;
    return mark_for_call(task) ? state_of(task) : NULL;
}

SEC("tp_btf/sys_enter")
int enter_syscall(const struct syscall_arguments *tracepoint)
{
    const struct control *control = the_control();
    const struct watched_call *call = watched(control, (uint64_t)tracepoint->value);
    if (!call || call->action > ACTION_EXEC)
        return 0;
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_state *thread = state_for_call(task);
    if (!thread)
        return 0;
    if (call->action == ACTION_EXEC) {
        /* It ends the first thread, and its mark. This thread's state then stands in for that. */
        const struct process_mark *mark = mark_of(task);
        if (mark)
            __builtin_memcpy(thread->streams, mark->streams, sizeof thread->streams);
        return 0;
    }
    read_args(tracepoint->registers, thread->args);
    name_files(thread, call, DRAFTER_ENTRY);
    thread->entry_time = bpf_ktime_get_ns();
    return 0;
}

static __always_inline bool send_open(struct thread_state *thread, const struct watched_call *call,
                                      int32_t result)
{
    if (!send_path_argument(thread->tid, arg_at(thread, call->descriptor_arg + 1)))
        return false;
    uint64_t slot = opaque((uint32_t)result) % DESCRIPTOR_SLOTS;
    if (result >= 0) {
        /* The same file may have been opened by another name before. */
        thread->names[slot].renames = 0;
        name_descriptor(thread, (uint32_t)slot, result, DRAFTER_EXIT);
    }
    return !thread->is_spoiled;
}

/* Completes the thread's record, and returns whether it is in the ring. */
GLOBAL int send_call(struct thread_state *thread, const struct watched_call *call, uint64_t space)
{
    struct control *control = the_control();
    if (!thread || !call || !control || thread->is_spoiled)
        return false;
    enum room room = make_room_for_call(control);
    if (room == NO_ROOM)
        return false;
    struct call_record *record = &thread->call;
    if (call->action == ACTION_OPEN && !send_open(thread, call, record->result))
        return false;
    int stack = space ? identify_stack(thread, space) : STACK_UNKNOWN;
    if (stack == STACK_NOT_SENT)
        return false;
    record->stack = (uint32_t)stack;
    record->syscall = call->syscall;
    record->fd = descriptor_of(thread, call);
    record->source_fd = (int32_t)arg_at(thread, call->source_arg);
    record->requested = arg_at(thread, call->size_arg);
    record->head.flags |= call->size_form == SIZE_IN_ARG ? CALL_HAS_REQUESTED : 0;
    if (call->size_form > SIZE_IN_ARG)
        measure_vectors(thread, call->size_form);
    bool is_filling = room == LITTLE_ROOM;
    return bpf_ringbuf_output(&ring, record, sizeof *record, wake_flag(control, is_filling)) == 0;
}

static __always_inline void finish_call(struct thread_state *thread,
                                        const struct watched_call *call,
                                        const struct pt_regs *registers, long result,
                                        const struct process_mark *mark, uint64_t now)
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
    record->head = head_of(RECORD_CALL, thread->tid);
    record->head.flags = thread->entry_time ? CALL_HAS_ENTRY : 0;
    record->time = thread->entry_time ? thread->entry_time : now;
    record->duration = now - record->time;
    record->result = (int32_t)result;
    thread->leaf = leaf_of(registers);
    tally->lost_calls += !send_call(thread, call, mark->is_astray ? 0 : mark->space);
}

/* A folder that the reader misses only has its links followed, so that is no loss. */
GLOBAL int send_chdir(struct thread_state *thread, const struct watched_call *call)
{
    if (!thread || !call || thread->is_spoiled)
        return 0;
    struct chdir_record record = {head_of(RECORD_CHDIR, thread->tid), call->descriptor_arg < 0};
    name_descriptor(thread, SLOT_OF_NEW_FOLDER, WORKING_FOLDER, DRAFTER_EXIT);
    if (!thread->is_spoiled &&
        (!record.has_argument || send_path_argument(thread->tid, thread->args[0])))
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
    struct code_report *report = begin_report(thread, DRAFTER_EXIT, !introduce(thread, task));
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

SEC("tp_btf/sys_exit")
int exit_syscall(const struct syscall_arguments *tracepoint)
{
    const struct pt_regs *registers = tracepoint->registers;
    long result = tracepoint->value;
    const struct control *control = the_control();
    const struct watched_call *call = watched(control, syscall_number(registers));
    if (!call || call->action == ACTION_EXEC)
        return 0;
    if (call->action == ACTION_RENAME) {
        struct epochs *epochs = the_epochs();
        if (epochs && result == 0)
            __sync_fetch_and_add(&epochs->renames, 1);
        return 0;
    }
    struct task_struct *task = bpf_get_current_task_btf();
    struct process_mark *mark = mark_for_call(task);
    if (!mark)
        return 0;
    uint64_t now = bpf_ktime_get_ns();
    let_binaries_be_opened(mark);
    if (call->action > ACTION_EXEC) {
        finish_mapping(task, mark, registers, call->action, result);
        return 0;
    }

    struct thread_state *thread = state_of(task);
    /* It was under way when the recording began, or seccomp refused it before the tracepoint. */
    if (thread && !thread->entry_time) {
        if (is_trapped(task))
            return 0;
        read_args(registers, thread->args);
        name_files(thread, call, DRAFTER_EXIT);
    }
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
    struct process_mark *mark = tracepoint->clone_flags & CLONE_THREAD ? NULL : mark_of(task);
    if (!mark)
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
    thread->signal_stack_size = 0;
    struct record_head record = head_of(RECORD_EXEC, id_of(task));
    struct code_report *report = begin_report(
        thread, DRAFTER_EXEC, !send(&record, sizeof record) || !introduce(thread, task));
    report_exec(report, task->mm);
    renew_space(mark);
    mark->is_astray = false;
    settle_report(report, mark);
    return 0;
}

SEC("tp_btf/sched_process_exit")
int exit_task(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct process_mark *mark = task->signal->live.counter ? NULL : mark_of(task);
    if (!mark)
        return 0;
    let_binaries_be_opened(mark);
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
int learn_pid_level(void)
{
    struct control *control = the_control();
    if (control)
        control->pid_level = bpf_get_current_task_btf()->thread_pid->level;
    return 0;
}
