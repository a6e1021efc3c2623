/*
 * io_uring's tracepoints. Their arguments differ between kernels, so they are attached without
 * types, and by name. All run in the ring's own process, be it in one of the kernel's workers.
 */
#ifndef RECORD_BPF_KERNEL_IO_URING_H
#define RECORD_BPF_KERNEL_IO_URING_H

#include <asm-generic/errno.h>

#include "record/bpf/kernel/requests.h"

enum {
    SETUP_LARGE_ENTRIES = 1 << 10, /* IORING_SETUP_SQE128 */
    RECEIVE_IS_MULTISHOT = 1 << 1,
    CQE_HAS_MORE = 1 << 1,
    OPCODE_OF_CONNECT = 16,
    MULTISHOT_HEADER_SIZE = 16, /* Of struct io_uring_recvmsg_out. */
    FILE_POINTER_FLAGS = 7,
};

/* As struct io_uring_sqe, whose unions the headers of older kernels lack. */
struct ring_entry {
    uint8_t opcode, flags;
    uint16_t priority;
    int32_t fd;
    uint64_t offset, address;
    uint32_t length, options;
    uint64_t user_data;
    uint32_t buffer;
    int32_t source_fd;
    uint64_t third_address;
};

struct ring_result {
    uint64_t user_data;
    int32_t result;
    uint32_t flags;
};

struct untyped_arguments {
    uint64_t at[5];
};

static __always_inline struct thread_state *state_for_ring(void)
{
    struct thread_state *thread =
        bpf_core_type_exists(struct io_kiocb) ? state_for_call(bpf_get_current_task_btf()) : NULL;
    const struct control *control = thread ? the_control() : NULL;
    return control && control->takes_calls ? thread : NULL;
}

static __always_inline const struct watched_call *watched_request(const struct io_kiocb *request)
{
    const struct control *control = the_control();
    return control ? watched_in(control->ring_requests, OPCODE_LIMIT, READ(request, opcode)) : NULL;
}

static __always_inline struct request_key key_of_request(const struct io_kiocb *request)
{
    return (struct request_key){(uint64_t)READ(request, ctx), READ(request, cqe.user_data),
                                (uint64_t)request};
}

/* Its low bits are the entry's flags. */
static __always_inline uint8_t flags_of_request(const struct io_kiocb *request)
{
    uint8_t flags = 0;
    bpf_core_read(&flags, sizeof flags, &request->flags);
    return flags;
}

/* The kernel has just taken it, and the program may not reuse it until the syscall goes on. */
static __always_inline void read_last_entry(const struct io_ring_ctx *context,
                                            struct ring_entry *entry)
{
    uint32_t index = (READ(context, cached_sq_head) - 1) & (READ(context, sq_entries) - 1);
    const uint32_t *array = READ(context, sq_array);
    if (array)
        bpf_probe_read_kernel(&index, sizeof index, array + index);
    uint64_t size = READ(context, flags) & SETUP_LARGE_ENTRIES ? 128 : 64;
    bpf_probe_read_kernel(entry, sizeof *entry,
                          as_pointer((uint64_t)READ(context, sq_sqes) + index * size));
}

static __always_inline uint64_t registered_file(const struct io_ring_ctx *context, uint32_t index)
{
    const struct io_ring_ctx___6_1 *older = (const void *)context;
    uint64_t pointer = 0;
    if (!bpf_core_field_exists(context->file_table.data)) {
        if (index < READ(older, nr_user_files))
            bpf_probe_read_kernel(&pointer, sizeof pointer, READ(older, file_table.files) + index);
    } else if (index < READ(context, file_table.data.nr)) {
        bpf_probe_read_kernel(&pointer, sizeof pointer,
                              READ(context, file_table.data.nodes) + index);
        pointer = pointer ? READ((const struct io_rsrc_node *)as_pointer(pointer), file_ptr) : 0;
    }
    return pointer & ~(uint64_t)FILE_POINTER_FLAGS;
}

/* A multishot recvmsg puts a header, the address and the control data before each payload. */
static __always_inline uint32_t overhead_of(const struct ring_entry *entry,
                                            const struct watched_call *call)
{
    uint32_t name_size = 0;
    uint32_t control_size = 0;
    if (call->size_form != SIZE_IN_MESSAGE || call->flags & WATCH_WRITES ||
        !(entry->priority & RECEIVE_IS_MULTISHOT))
        return 0;
    bpf_probe_read_user(&name_size, sizeof name_size,
                        as_pointer(entry->address + offsetof(struct user_message, name[1])));
    bpf_probe_read_user(&control_size, sizeof control_size,
                        as_pointer(entry->address + offsetof(struct user_message, control[1])));
    return MULTISHOT_HEADER_SIZE + name_size + control_size;
}

/* Sets the arguments and the record's own part, and returns the file. */
GLOBAL uint64_t read_ring_request(struct thread_state *thread, const struct watched_call *call,
                                  uint64_t address)
{
    if (!thread || !call || !bpf_core_type_exists(struct io_kiocb))
        return 0;
    const struct io_kiocb *request = as_pointer(address);
    const struct io_ring_ctx *context = READ(request, ctx);
    struct ring_entry *entry = (void *)thread->file_copy;
    read_last_entry(context, entry);
    thread->request.key = key_of_request(request);
    thread->request.flags =
        entry->flags | (bpf_get_current_task_btf()->flags & PF_IO_WORKER ? REQUEST_IS_POLLED : 0);
    thread->request.overhead = overhead_of(entry, call);
    thread->args[ARG_OF_FD] = (uint64_t)entry->fd;
    thread->args[ARG_OF_ADDRESS] = entry->address;
    thread->args[ARG_OF_LENGTH] = entry->length;
    thread->args[ARG_OF_OFFSET] = entry->offset;
    thread->args[ARG_OF_OPTIONS] = entry->options;
    thread->args[ARG_OF_EXTRA] =
        call->path_arg == ARG_OF_EXTRA ? entry->third_address : (uint64_t)entry->source_fd;
    /* The top bit of a splice's flags says that its source is registered. That has no name here. */
    if (call->source_arg == ARG_OF_EXTRA && entry->options >> 31)
        thread->args[ARG_OF_EXTRA] = (uint64_t)-1;
    return entry->flags & REQUEST_IS_FIXED ? registered_file(context, (uint32_t)entry->fd)
                                           : file_of_call(thread, call);
}

SEC("raw_tp/io_uring")
int submit_to_ring(const struct untyped_arguments *tracepoint)
{
    struct thread_state *thread = state_for_ring();
    const struct watched_call *call =
        thread ? watched_request(as_pointer(tracepoint->at[0])) : NULL;
    if (call)
        send_request(thread, call, read_ring_request(thread, call, tracepoint->at[0]),
                     DRAFTER_SUBMISSION);
    return 0;
}

SEC("raw_tp/io_uring")
int punt_request(const struct untyped_arguments *tracepoint)
{
    struct thread_state *thread = state_for_ring();
    const struct io_kiocb *request = as_pointer(tracepoint->at[0]);
    if (!thread || !watched_request(request))
        return 0;
    thread->completion.head = head_of(RECORD_PUNT, thread->tid);
    thread->completion.key = key_of_request(request);
    send_counted(&thread->completion, sizeof thread->completion, true);
    return 0;
}

/* Needs the record's key. */
static __always_inline void begin_completion(struct thread_state *thread, struct ring_result result)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct completion_record *record = &thread->completion;
    record->head.flags = result.flags & CQE_HAS_MORE && !record->key.id ? COMPLETION_HAS_MORE : 0;
    record->result = result.result;
    record->disk = take_charge(thread, task);
    record->workers_disk = take_workers_charge(0);
    thread->is_spoiled = !has_room() || !introduce(thread, task);
}

/* An earlier link may have put a registered file in place, and an attachment misses submissions. */
static __always_inline void name_completed(struct thread_state *thread,
                                           const struct io_kiocb *request)
{
    const struct control *control = the_control();
    uint64_t file = (uint64_t)READ(request, file);
    if (!control || !file || thread->is_spoiled ||
        !(flags_of_request(request) & REQUEST_IS_FIXED || control->start_time))
        return;
    thread->completion.slot = (uint8_t)(SLOT_OF_COMPLETED + (mix(0, file) >> 32) % COMPLETED_SLOTS);
    thread->completion.head.flags |= COMPLETION_HAS_FILE;
    name_file(thread, thread->completion.slot, file, -1, DRAFTER_COMPLETION);
}

/* Its first two arguments are the ring and the request, or NULL if a multishot request goes on. */
SEC("raw_tp/io_uring")
int complete_request(const struct untyped_arguments *tracepoint)
{
    struct thread_state *thread = state_for_ring();
    const struct control *control = the_control();
    struct epochs *epochs = the_epochs();
    if (!thread || !control || !epochs)
        return 0;
    const struct io_kiocb *request = as_pointer(tracepoint->at[1]);
    const struct watched_call *call = request ? watched_request(request) : NULL;
    if (request && READ(request, opcode) == OPCODE_OF_CONNECT)
        __sync_fetch_and_add(&epochs->connects, 1);
    if (call && call->flags & WATCH_RENAMES)
        __sync_fetch_and_add(&epochs->renames, 1);
    if (request && !call)
        return 0;
    /* Later, clang 19 would test `request` in place of `call`, which Linux 6.1 cannot follow. */
    uint8_t syscall = (uint8_t)opaque(call ? call->syscall : 0);

    struct ring_result result;
    uint64_t members[3];
    if (control->traces_cqes) {
        bpf_probe_read_kernel(&result, sizeof result, as_pointer(tracepoint->at[2]));
    } else {
        /* A plain load would keep this program from attaching where there are fewer. */
        bpf_probe_read_kernel(members, sizeof members,
                              as_pointer(opaque((uint64_t)tracepoint) + 2 * sizeof(uint64_t)));
        result = (struct ring_result){members[0], (int32_t)members[1], (uint32_t)members[2]};
    }
    if (!request && !(result.flags & CQE_HAS_MORE))
        return 0;
    thread->completion.key =
        (struct request_key){tracepoint->at[0], result.user_data, (uint64_t)request};
    begin_completion(thread, result);
    if (request) {
        thread->completion.syscall = syscall;
        name_completed(thread, request);
    }
    send_completion(thread, !thread->is_spoiled);
    return 0;
}

/* It attaches to the tracepoint above only where that has the members of the result. */
SEC("raw_tp/io_uring")
int read_fifth_argument(const struct untyped_arguments *tracepoint)
{
    return tracepoint->at[4] == 1;
}

/* The ring of results is full. This comes in place of a completion, and lacks the request. */
SEC("raw_tp/io_uring")
int overflow_ring(const struct untyped_arguments *tracepoint)
{
    struct thread_state *thread = state_for_ring();
    if (!thread)
        return 0;
    thread->completion.key = (struct request_key){tracepoint->at[0], tracepoint->at[1], 0};
    begin_completion(
        thread, (struct ring_result){0, (int32_t)tracepoint->at[2], (uint32_t)tracepoint->at[3]});
    send_completion(thread, !thread->is_spoiled);
    return 0;
}

/* A link that is cancelled without a result would else be taken for one that skipped its success.
 */
SEC("raw_tp/io_uring")
int cancel_link(const struct untyped_arguments *tracepoint)
{
    struct thread_state *thread = state_for_ring();
    const struct io_kiocb *link = as_pointer(tracepoint->at[1]);
    const struct watched_call *call = thread ? watched_request(link) : NULL;
    if (!call || !(flags_of_request(link) & REQUEST_SKIPS_SUCCESS))
        return 0;
    thread->completion = (struct completion_record){
        .key = key_of_request(link), .result = -ECANCELED, .syscall = call->syscall};
    send_completion(thread, introduce(thread, bpf_get_current_task_btf()));
    return 0;
}

#endif
