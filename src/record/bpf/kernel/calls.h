/*
 * Fills a thread's record of a call, or of a request, from its arguments. A file is named at the
 * start, since another thread may close it meanwhile.
 */
#ifndef RECORD_BPF_KERNEL_CALLS_H
#define RECORD_BPF_KERNEL_CALLS_H

#include "record/bpf/kernel/charges.h"
#include "record/bpf/kernel/names.h"
#include "record/bpf/kernel/sizes.h"

enum {
    OPEN_APPENDS = 02000,
    OPEN_IS_SYNCHRONOUS = 010000, /* O_DSYNC, which O_SYNC includes. */
    WRITE_IS_SYNCHRONOUS = 2 | 4, /* RWF_DSYNC and RWF_SYNC */
    WRITE_APPENDS = 0x10,
    ADDRESS_ARG = 4,
    ADDRESS_SIZE_ARG = 5,
};

static __always_inline const struct watched_call *watched_in(const struct watched_call *table,
                                                             uint64_t limit, uint64_t number)
{
    uint64_t index = opaque(number);
    return index < limit && table[index].action ? &table[index] : NULL;
}

static __always_inline int32_t descriptor_at(const struct thread_state *thread, int64_t position)
{
    return position < 0 ? WORKING_FOLDER : (int32_t)arg_at(thread, position);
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

#define COPIED(thread, type, member)                                   \
    (*(const type *)(const void *)((const char *)(thread)->file_copy + \
                                   bpf_core_field_offset(struct file, member)))

/* The file has just been named, and can be sought in. */
static __always_inline void find_offset(struct thread_state *thread,
                                        const struct watched_call *call, uint64_t file)
{
    struct call_record *record = &thread->call;
    uint32_t flags = COPIED(thread, uint32_t, f_flags);
    uint64_t options = arg_at(thread, call->options_arg);
    bool writes = call->flags & WATCH_WRITES;
    if (writes && (flags & OPEN_IS_SYNCHRONOUS || options & WRITE_IS_SYNCHRONOUS))
        record->head.flags |= CALL_IS_SYNCHRONOUS;
    bool appends = writes && (flags & OPEN_APPENDS || options & WRITE_APPENDS);
    record->offset = arg_at(thread, call->offset_arg);
    if (call->offset_arg == USES_POSITION || record->offset == UINT64_MAX) {
        const struct inode *inode = as_pointer(COPIED(thread, uint64_t, f_inode));
        record->offset = appends ? kernel_word(&inode->i_size) : COPIED(thread, uint64_t, f_pos);
        thread->moved_file = file;
    } else if (!appends) {
        record->head.flags |= CALL_HAS_OFFSET;
    }
}

/* Starts the record. Needs the arguments, and `file`, which is at the call's descriptor. */
GLOBAL int name_files(struct thread_state *thread, const struct watched_call *call, uint64_t file,
                      uint32_t drafter)
{
    if (!thread || !call)
        return 0;
    thread->call.head.flags = 0;
    thread->moved_file = 0;
    thread->is_spoiled = !introduce(thread, bpf_get_current_task_btf());
    if (thread->is_spoiled)
        return 0;
    int32_t fd = thread->call.fd = descriptor_at(thread, call->descriptor_arg);
    if (call->source_arg >= 0 || call->old_path_arg >= 0) {
        thread->call.source_fd = descriptor_at(thread, call->source_arg);
        name_descriptor(thread, SLOT_OF_SOURCE, thread->call.source_fd, drafter);
    }
    if (call->descriptor_arg < 0 && call->path_arg < 0)
        return 0;
    int kind = name_file(thread, slot_of_descriptor(fd, call->path_arg >= 0), file, fd, drafter);
    if (kind == KIND_SEEKABLE && call->offset_arg != -1)
        find_offset(thread, call, file);
    thread->has_datagrams = kind == KIND_DATAGRAMS;
    return 0;
}

static __always_inline uint64_t file_of_call(const struct thread_state *thread,
                                             const struct watched_call *call)
{
    return (uint64_t)file_at(bpf_get_current_task_btf(),
                             descriptor_at(thread, call->descriptor_arg));
}

static __always_inline bool send_paths(struct thread_state *thread, const struct watched_call *call,
                                       uint32_t drafter)
{
    struct call_record *record = &thread->call;
    uint64_t path = arg_at(thread, call->path_arg);
    char first = 1;
    /* Without a path, such a call is on its descriptor, as glibc's fstat is. */
    if (call->action == ACTION_PATH && record->fd >= 0 &&
        (!path || (!bpf_probe_read_user(&first, 1, as_pointer(path)) && !first)))
        return true;
    record->head.flags |= CALL_HAS_FILE;
    return send_path_argument(thread->tid, path, SLOT_OF_ARGUMENT, record->fd, drafter) &&
           (call->old_path_arg < 0 ||
            send_path_argument(thread->tid, arg_at(thread, call->old_path_arg),
                               SLOT_OF_OLD_ARGUMENT, record->source_fd, drafter));
}

/* Several messages may have as many peers. */
static __always_inline void find_address(struct thread_state *thread,
                                         const struct watched_call *call)
{
    uint64_t name[2] = {thread->args[ADDRESS_ARG], thread->args[ADDRESS_SIZE_ARG]};
    bool writes = call->flags & WATCH_WRITES;
    if ((!writes && thread->call.result < 0) ||
        (call->size_form == SIZE_IN_MESSAGES && thread->call.result != 1))
        return;
    if (call->size_form != SIZE_IN_ARG)
        bpf_probe_read_user(name, sizeof name, as_pointer(thread->args[VECTOR_ARG]));
    else if (!writes)
        bpf_probe_read_user(&name[1], sizeof(uint32_t), as_pointer(name[1]));
    if (send_address(thread, name[0], (uint32_t)name[1]))
        thread->call.head.flags |= CALL_HAS_ADDRESS;
}

/* Adds what is in the program's memory. The record must have its result. False if that is lost. */
GLOBAL int read_arguments(struct thread_state *thread, const struct watched_call *call,
                          uint32_t drafter)
{
    if (!thread || !call)
        return false;
    struct call_record *record = &thread->call;
    record->syscall = call->syscall;
    record->requested = arg_at(thread, call->size_arg);
    record->head.flags |= call->size_form == SIZE_IN_ARG ? CALL_HAS_REQUESTED : 0;
    if (call->flags & WATCH_ADDRESS && thread->has_datagrams)
        find_address(thread, call);
    return call->path_arg < 0 || send_paths(thread, call, drafter);
}

static __always_inline void stamp_head(struct record_head *head, enum record_kind kind, int32_t tid)
{
    uint8_t flags = head->flags;
    *head = head_of(kind, tid);
    head->flags = flags;
}

/* For a fault, or a record about requests. With `is_ready` false, it is only counted as lost. */
static __always_inline void send_counted(void *record, uint64_t size, bool is_ready)
{
    struct control *control = the_control();
    struct cpu_tally *tally = own_tally();
    if (!control || !tally)
        return;
    __sync_fetch_and_add(&tally->other_events, 1);
    bool is_filling = unread_bytes() > control->ring_size / 4;
    if (!is_ready || bpf_ringbuf_output(&ring, record, size, wake_flag(control, is_filling)))
        __sync_fetch_and_add(&tally->lost_others, 1);
}

/* Call it before the work for such a record. */
GLOBAL int has_room(void)
{
    const struct control *control = the_control();
    return control && make_room(control) != NO_ROOM;
}

#endif
