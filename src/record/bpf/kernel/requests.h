/*
 * Asynchronous requests. Each is sent when it is submitted and again when it completes, and the
 * reader joins the two. Their stack is taken once, at the end of the syscall that submitted them.
 */
#ifndef RECORD_BPF_KERNEL_REQUESTS_H
#define RECORD_BPF_KERNEL_REQUESTS_H

#include <linux/aio_abi.h>

#include "record/bpf/kernel/calls.h"

/* As enum request_arg. */
enum {
    ARG_OF_FD,
    ARG_OF_ADDRESS,
    ARG_OF_LENGTH,
    ARG_OF_OFFSET,
    ARG_OF_OPTIONS,
    ARG_OF_EXTRA,
};

enum {
    MAX_AIO_BATCH = 1 << 16 /* The kernel takes no more than its context holds. */
};

/* Needs the arguments, and the record's key, flags and overhead. */
GLOBAL int send_request(struct thread_state *thread, const struct watched_call *call, uint64_t file,
                        uint32_t drafter)
{
    if (!thread || !call)
        return 0;
    struct call_record *record = &thread->call;
    thread->is_spoiled = !has_room();
    if (!thread->is_spoiled)
        name_files(thread, call, file, drafter);
    record->result = 0;
    bool is_ready = !thread->is_spoiled && read_arguments(thread, call, drafter);
    if (is_ready && call->size_form > SIZE_IN_ARG)
        measure_vectors(thread, call->size_form);
    stamp_head(&record->head, RECORD_REQUEST, thread->tid);
    record->disk = take_charge(thread, bpf_get_current_task_btf());
    record->time = bpf_ktime_get_ns();
    thread->has_batch = true;
    send_counted(&thread->request, sizeof thread->request, is_ready);
    return 0;
}

/* Needs the record's key, result and flags. */
static __always_inline void send_completion(struct thread_state *thread, bool is_ready)
{
    struct completion_record *record = &thread->completion;
    stamp_head(&record->head, RECORD_COMPLETION, thread->tid);
    record->time = bpf_ktime_get_ns();
    send_counted(record, sizeof *record, is_ready);
}

/* The iocb is read into the room for a copy of a file, before that is needed. */
static long submit_iocb(uint32_t index, struct thread_state *const *context)
{
    struct thread_state *thread = *context;
    const struct control *control = the_control();
    struct iocb *iocb = (void *)thread->file_copy;
    struct request_key *key = &thread->request.key;
    if (!control ||
        bpf_probe_read_user(&key->id, sizeof key->id,
                            as_pointer(thread->iocbs + index * sizeof key->id)) ||
        bpf_probe_read_user(iocb, sizeof *iocb, as_pointer(key->id)))
        return 1;
    const struct watched_call *call =
        watched_in(control->aio_requests, OPCODE_LIMIT, iocb->aio_lio_opcode);
    if (!call)
        return 0;
    key->user_data = iocb->aio_data;
    thread->request.flags = 0;
    thread->request.overhead = 0;
    thread->request.place = index;
    thread->args[ARG_OF_FD] = iocb->aio_fildes;
    thread->args[ARG_OF_ADDRESS] = iocb->aio_buf;
    thread->args[ARG_OF_LENGTH] = iocb->aio_nbytes;
    thread->args[ARG_OF_OFFSET] = (uint64_t)iocb->aio_offset;
    thread->args[ARG_OF_OPTIONS] = (uint32_t)iocb->aio_rw_flags;
    send_request(thread, call, file_of_call(thread, call), DRAFTER_ENTRY);
    return 0;
}

/* At the entry of io_submit: by its exit, another thread may have fetched a result. */
static __always_inline void submit_iocbs(struct thread_state *thread)
{
    int64_t count = (int64_t)thread->args[1];
    thread->request.key.ring = thread->args[0];
    thread->iocbs = thread->args[2];
    bpf_loop(count < 0               ? 0
             : count < MAX_AIO_BATCH ? (uint32_t)count
                                     : MAX_AIO_BATCH,
             submit_iocb, &thread, 0);
}

static long reap_event(uint32_t index, struct thread_state *const *context)
{
    enum {
        EVENTS_ARG = 3
    };
    struct thread_state *thread = *context;
    struct io_event event;
    if (bpf_probe_read_user(&event, sizeof event,
                            as_pointer(thread->args[EVENTS_ARG] + index * sizeof event)))
        return 1;
    thread->completion = (struct completion_record){.head.flags = COMPLETION_IS_OF_AIO,
                                                    .key = {thread->args[0], event.data, event.obj},
                                                    .result = (int32_t)event.res};
    send_completion(thread, thread->tid && has_room());
    return 0;
}

/* At the exit of io_getevents. Needs the arguments. */
static __always_inline void reap_events(struct thread_state *thread, long count)
{
    introduce(thread, bpf_get_current_task_btf());
    bpf_loop(count < MAX_AIO_BATCH ? (uint32_t)count : MAX_AIO_BATCH, reap_event, &thread, 0);
}

#endif
