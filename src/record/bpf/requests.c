#include "record/bpf/requests.h"

#include <search.h>
#include <stdlib.h>

#include "record/procfs.h"
#include "util/clock.h"

enum {
    MAX_IN_FLIGHT = 1 << 18, /* More were answered in a way that cannot be seen. */
    BLOCK_SIZE = 4096,
};

struct user_key {
    uint64_t pid; /* For AIO, whose contexts are addresses in a process. */
    uint64_t ring;
    uint64_t user_data;
};

/* The requests in flight that their program gave one tag. */
struct tagged_requests {
    struct user_key key;
    struct request_list all;
};

struct pending_request {
    struct operation operation;
    uint64_t id;
    uint64_t place;
    uint32_t flags;
    uint32_t overhead;
    bool is_in_batch; /* Its stack has not come yet, and its submitter refers to it. */
    bool is_punted;
    struct tagged_requests *tagged; /* NULL once it is not in flight. */
    TAILQ_ENTRY(pending_request) of_tag, of_age;
};

struct submitter {
    struct pending_request **batch;
    size_t count, capacity;
    struct pending_request *running; /* What the thread is charged next was for this one. */
};

/* Bytes that were charged while several requests of a process were under way. */
struct shared_charge {
    uint64_t bytes;
    uint64_t takers; /* In flight. */
};

struct process_charges {
    struct shared_charge of_threads, of_workers;
};

void requests_init(struct requests *requests, struct capture *capture, struct file_names *names,
                   bool counts_disk)
{
    *requests = (struct requests){capture, names, .counts_disk = counts_disk};
    table_init(&requests->by_address, sizeof(struct pending_request *));
    table_init(&requests->submitters, sizeof(struct submitter));
    table_init(&requests->charges, sizeof(struct process_charges));
    TAILQ_INIT(&requests->by_age);
}

static int by_key(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct user_key));
}

static bool is_of_aio(const struct pending_request *request)
{
    return request->operation.kind->channel == VIA_AIO;
}

static bool may_be_charged(const struct pending_request *request)
{
    return !is_of_aio(request) && !request->operation.is_stream;
}

static struct process_charges *charges_of(struct requests *requests, int32_t pid)
{
    return table_at(&requests->charges, KEY_OF(pid));
}

static struct shared_charge *charge_for(struct requests *requests,
                                        const struct pending_request *request)
{
    struct process_charges *charges = charges_of(requests, request->operation.origin.pid);
    return request->is_punted ? &charges->of_workers : &charges->of_threads;
}

static void take_off(struct requests *requests, struct pending_request *request,
                     struct user_key key)
{
    struct tagged_requests *tagged = must_malloc(sizeof *tagged);
    tagged->key = key;
    TAILQ_INIT(&tagged->all);
    struct tagged_requests **found = tsearch(tagged, &requests->by_user_data, by_key);
    if (!found)
        out_of_memory();
    request->tagged = *found;
    if (*found != tagged)
        free(tagged);
    TAILQ_INSERT_TAIL(&request->tagged->all, request, of_tag);
    TAILQ_INSERT_TAIL(&requests->by_age, request, of_age);
    requests->count++;
    if (!is_of_aio(request))
        *(struct pending_request **)table_at(&requests->by_address, KEY_OF(request->id)) = request;
    charge_for(requests, request)->takers += may_be_charged(request);
}

static void land(struct requests *requests, struct pending_request *request)
{
    struct tagged_requests *tagged = request->tagged;
    TAILQ_REMOVE(&tagged->all, request, of_tag);
    TAILQ_REMOVE(&requests->by_age, request, of_age);
    if (TAILQ_EMPTY(&tagged->all)) {
        tdelete(tagged, &requests->by_user_data, by_key);
        free(tagged);
    }
    request->tagged = NULL;
    requests->count--;
    if (!is_of_aio(request))
        *(struct pending_request **)table_at(&requests->by_address, KEY_OF(request->id)) = NULL;
    charge_for(requests, request)->takers -= may_be_charged(request);
}

/* One without a kind was never carried out. */
static void send_if_done(struct requests *requests, struct pending_request *request)
{
    if (request->tagged || request->is_in_batch)
        return;
    if (request->operation.kind)
        send_operation(requests->capture, &request->operation);
    free(request);
}

/* Each takes about as much as it moved, and the last takes the rest. */
static void take_share(struct requests *requests, struct pending_request *request)
{
    struct shared_charge *charge = charge_for(requests, request);
    struct operation *operation = &request->operation;
    uint64_t moved = ((uint64_t)operation->bytes.value + BLOCK_SIZE - 1) / BLOCK_SIZE * BLOCK_SIZE;
    uint64_t most =
        charge->takers ? saturating_subtract(moved, (uint64_t)operation->disk.value) : UINT64_MAX;
    uint64_t share = !may_be_charged(request) ? 0 : charge->bytes < most ? charge->bytes : most;
    charge->bytes -= share;
    operation->disk.value += (int64_t)share;
}

/* No completion will be seen. One that waits on a stream has done nothing, as a blocked call has.
 */
static void give_up(struct requests *requests, struct pending_request *request, bool may_go_on)
{
    struct operation *operation = &request->operation;
    land(requests, request);
    bool is_waiting = operation->is_stream && operation->kind->family == FAMILY_READ;
    if (request->flags & REQUEST_SKIPS_SUCCESS && !is_waiting) {
        end_operation(operation, operation->requested.value);
        take_share(requests, request);
    } else if (is_waiting || may_go_on) {
        operation->kind = NULL;
    } else {
        requests->capture->health.unseen.unanswered_requests++;
    }
    send_if_done(requests, request);
}

static stack_id stack_of_label(struct capture *capture, struct slice label)
{
    struct raw_frame frame = {RAW_LABEL, store_add_string(&capture->store, label), 0};
    return table_intern(&capture->raw.stacks,
                        KEY_OF((frame_id){table_intern(&capture->raw.frames, KEY_OF(frame))}));
}

static void add_to_batch(struct requests *requests, struct pending_request *request)
{
    struct submitter *submitter =
        table_at(&requests->submitters, KEY_OF(request->operation.origin.tid));
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): the items are pointers. */
    RESERVE(submitter->batch, submitter->capacity, submitter->count + 1);
    submitter->batch[submitter->count++] = request;
    request->is_in_batch = true;
}

/* Returns the thread as a submitter. */
static struct submitter *take_charge(struct requests *requests, struct thread_ids thread,
                                     uint64_t bytes)
{
    struct submitter *submitter = table_at(&requests->submitters, KEY_OF(thread.tid));
    if (submitter->running)
        submitter->running->operation.disk.value += (int64_t)bytes;
    else if (bytes)
        charges_of(requests, thread.pid)->of_threads.bytes += bytes;
    return submitter;
}

static struct pending_request *at_address(const struct requests *requests, uint64_t id)
{
    struct pending_request *const *found = table_get(&requests->by_address, KEY_OF(id));
    return found ? *found : NULL;
}

void requests_submit(struct requests *requests, struct reported_thread *thread,
                     const struct request_record *record)
{
    struct pending_request *request = must_malloc(sizeof *request);
    *request = (struct pending_request){start_operation(requests->names, thread, &record->call),
                                        record->key.id,
                                        record->place,
                                        record->flags,
                                        record->overhead,
                                        .is_punted = record->flags & REQUEST_IS_POLLED};
    struct operation *operation = &request->operation;
    operation->has_entry = true;
    operation->disk.is_known = requests->counts_disk;
    if (record->flags & REQUEST_IS_FIXED)
        operation->descriptor.fd = UNKNOWN_ID;
    if (record->flags & REQUEST_SELECTS_BUFFER)
        operation->requested = (struct optional){0};

    /* The kernel uses a request again only when it is done with it. */
    struct pending_request *former = is_of_aio(request) ? NULL : at_address(requests, request->id);
    if (former || requests->count >= MAX_IN_FLIGHT)
        give_up(requests, former ? former : TAILQ_FIRST(&requests->by_age), false);
    take_off(requests, request,
             (struct user_key){is_of_aio(request) ? (uint64_t)thread->pid : 0, record->key.ring,
                               record->key.user_data});
    if (record->flags & REQUEST_IS_POLLED) {
        operation->origin.stack = stack_of_label(requests->capture, SLICE("[sqpoll]"));
        requests->capture->health.unseen.polled_requests++;
        return;
    }
    struct submitter *submitter = take_charge(
        requests, (struct thread_ids){thread->pid, operation->origin.tid}, record->call.disk);
    /* Only the head of a chain starts at once. */
    if (!submitter->count || !(submitter->batch[submitter->count - 1]->flags & REQUEST_IS_LINKED))
        submitter->running = request;
    add_to_batch(requests, request);
}

/* io_submit does its work before it returns, and says how many it has taken. */
static void settle_aio_batch(struct requests *requests, const struct submitter *submitter,
                             const struct call_record *record)
{
    uint64_t accepted = record->result > 0 ? (uint64_t)record->result : 0;
    uint64_t asked = 0;
    for (size_t i = 0; i < submitter->count && submitter->batch[i]->place < accepted; i++)
        asked = saturating_add(asked, (uint64_t)submitter->batch[i]->operation.requested.value);
    uint64_t left = record->disk;
    for (size_t i = 0; i < submitter->count; i++) {
        struct pending_request *request = submitter->batch[i];
        uint64_t own = (uint64_t)request->operation.requested.value;
        if (request->place < accepted) {
            uint64_t share = own >= asked ? left : (uint64_t)((long double)left * own / asked);
            request->operation.disk.value += (int64_t)share;
            left -= share;
            asked = saturating_subtract(asked, own);
        } else if (request->tagged) {
            land(requests, request);
            end_operation(&request->operation, record->result);
            request->operation.duration = known_if(
                true, (int64_t)saturating_subtract(record->time, request->operation.origin.time));
            request->operation.kind =
                request->place == 0 && record->result < 0 ? request->operation.kind : NULL;
        }
    }
}

static void close_batch(struct requests *requests, struct submitter *submitter, stack_id stack)
{
    for (size_t i = 0; i < submitter->count; i++) {
        submitter->batch[i]->operation.origin.stack = stack;
        submitter->batch[i]->is_in_batch = false;
        send_if_done(requests, submitter->batch[i]);
    }
    submitter->count = 0;
    submitter->running = NULL;
}

void requests_end_batch(struct requests *requests, const struct call_record *record, stack_id stack)
{
    struct submitter *submitter = table_at(&requests->submitters, KEY_OF(record->head.tid));
    if (!submitter->count)
        return;
    const struct pending_request *first = submitter->batch[0];
    if (first->operation.kind && is_of_aio(first))
        settle_aio_batch(requests, submitter, record);
    else
        take_charge(requests, (struct thread_ids){first->operation.origin.pid, record->head.tid},
                    record->disk);
    close_batch(requests, submitter, stack);
}

void requests_punt(struct requests *requests, const struct completion_record *record)
{
    struct pending_request *request = at_address(requests, record->key.id);
    if (!request)
        return;
    charge_for(requests, request)->takers -= may_be_charged(request);
    request->is_punted = true;
    charge_for(requests, request)->takers += may_be_charged(request);
}

static struct pending_request *request_of(const struct requests *requests, int32_t pid,
                                          const struct completion_record *record)
{
    bool is_aio = record->head.flags & COMPLETION_IS_OF_AIO;
    if (!is_aio && record->key.id)
        return at_address(requests, record->key.id);
    struct user_key key = {is_aio ? (uint64_t)pid : 0, record->key.ring, record->key.user_data};
    struct tagged_requests *const *found = tfind(&key, &requests->by_user_data, by_key);
    for (struct pending_request *each = found ? TAILQ_FIRST(&(*found)->all) : NULL; each;
         each = TAILQ_NEXT(each, of_tag))
        if (is_aio ? each->id == record->key.id
                   : !(each->flags & REQUEST_SKIPS_SUCCESS) || record->result < 0)
            return each;
    return NULL;
}

/* It was submitted before the recording began, or that record was lost. */
static void send_lone_completion(struct requests *requests, struct reported_thread *thread,
                                 const struct completion_record *record)
{
    struct operation operation = {
        &syscalls[record->syscall],
        {record->time, thread->pid, record->head.tid, thread->comm, EMPTY_STACK},
        record->head.cpu,
        NO_DESCRIPTOR,
        .source = NO_DESCRIPTOR};
    if (record->head.flags & COMPLETION_HAS_FILE)
        take_file_in_slot(&operation, requests->names, &thread->slots, record->slot);
    end_operation(&operation, record->result);
    send_operation(requests->capture, &operation);
}

/* Each result of a multishot request is an operation, which begins where the last one ended. */
static struct pending_request *split_off(struct requests *requests, struct pending_request *request,
                                         uint64_t time)
{
    struct pending_request *part = must_malloc(sizeof *part);
    *part = (struct pending_request){request->operation, .overhead = request->overhead};
    request->operation.origin.time = time;
    request->operation.disk.value = 0;
    if (request->is_in_batch)
        add_to_batch(requests, part);
    return part;
}

void requests_complete(struct requests *requests, struct reported_thread *thread,
                       const struct completion_record *record)
{
    take_charge(requests, (struct thread_ids){thread->pid, record->head.tid}, record->disk)
        ->running = NULL;
    if (record->workers_disk)
        charges_of(requests, thread->pid)->of_workers.bytes += record->workers_disk;
    struct pending_request *request = request_of(requests, thread->pid, record);
    if (!request) {
        if (record->key.id && !(record->head.flags & COMPLETION_IS_OF_AIO))
            send_lone_completion(requests, thread, record);
        return;
    }
    /* A send without a copy has a second result later, which only frees the buffer. */
    if (record->head.flags & COMPLETION_HAS_MORE &&
        !slice_ends(slice_of(request->operation.kind->name), "_zc"))
        request = split_off(requests, request, record->time);
    else
        land(requests, request);
    struct operation *operation = &request->operation;
    if (request->flags & REQUEST_IS_FIXED && record->head.flags & COMPLETION_HAS_FILE &&
        !syscall_takes_path(operation->kind))
        take_file_in_slot(operation, requests->names, &thread->slots, record->slot);
    end_operation(operation, record->result > 0 ? (int64_t)saturating_subtract(
                                                      (uint64_t)record->result, request->overhead)
                                                : record->result);
    operation->duration =
        known_if(true, (int64_t)saturating_subtract(record->time, operation->origin.time));
    take_share(requests, request);
    send_if_done(requests, request);
}

void requests_finish(struct requests *requests)
{
    uint64_t now = monotonic_time();
    for (struct pending_request *request; (request = TAILQ_FIRST(&requests->by_age));) {
        const struct origin *origin = &request->operation.origin;
        give_up(requests, request,
                now - origin->time < NANOSECONDS_PER_SECOND && procfs_is_running(origin->pid));
    }
    for (uint32_t id = 0; id < requests->submitters.count; id++) {
        struct submitter *submitter = table_value(&requests->submitters, id);
        close_batch(
            requests, submitter,
            table_intern(&requests->capture->raw.stacks, KEY_OF((frame_id){TRUNCATED_FRAME})));
    }
}

void requests_deinit(struct requests *requests)
{
    for (uint32_t id = 0; id < requests->submitters.count; id++)
        free((void *)((struct submitter *)table_value(&requests->submitters, id))->batch);
    table_deinit(&requests->by_address);
    table_deinit(&requests->submitters);
    table_deinit(&requests->charges);
}
