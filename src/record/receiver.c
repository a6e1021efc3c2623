#include "record/receiver.h"

#include <stdlib.h>

#include "process/pairing.h"
#include "util/byte_cursor.h"
#include "util/clock.h"

#define CHECKPOINT_INTERVAL (200 * MILLISECOND)

void receiver_init(struct receiver *receiver, struct relay *relay, const struct record_job *job)
{
    *receiver = (struct receiver){.relay = relay, .job = job};
    binaries_init(&receiver->binaries, job->store, job->health,
                  (struct symbol_options){.needs_lines = true, .is_live = true});
    receiver->binaries.is_same_release = true;
    table_init(&receiver->named, sizeof(struct stack));
    table_init(&receiver->jit_frames, sizeof(struct binary *));

    /*
     * Whichever tracepoint reported a call, it goes by the name of its own. What a backend cannot
     * see is declared too: if the program does any, the backend raises a doubt.
     */
    struct buffer name = {0};
    for (const struct syscall *each = syscalls; each < syscalls + syscall_count; each++) {
        bool is_here = each->channel != VIA_SYSCALL || each->numbers[host_syscall_abi()] >= 0;
        for (int phase = SYSCALL_ENTRY; phase <= SYSCALL_EXIT && is_here; phase++) {
            name.size = 0;
            add_event_of_syscall(&name, each, (enum syscall_phase)phase);
            receiver->types[syscall_index(each)][phase] =
                store_add_event_type(job->store, buffer_slice(&name));
            if (!syscall_is_operation(each) || job->settings.is_wanted[syscall_index(each)])
                job->sink.declare(job->sink.context, buffer_slice(&name));
        }
    }
    buffer_deinit(&name);
}

void receiver_deinit(struct receiver *receiver)
{
    binaries_deinit(&receiver->binaries);
    free(receiver->strings);
    free(receiver->stacks);
    free(receiver->own_numbers);
    table_deinit(&receiver->named);
    table_deinit(&receiver->jit_frames);
    arena_deinit(&receiver->named_frames);
    free(receiver->frames);
}

static void define_binary(struct receiver *receiver, struct byte_cursor in)
{
    struct relayed_binary relayed;
    bytes_copy(&in, &relayed, sizeof relayed);
    struct slice name = store_string(receiver->job->store, receiver->strings[relayed.name]);
    struct binary *binary =
        binaries_get(&receiver->binaries, relayed.kind, name, &relayed.identity);
    binary->held = relayed.held;
    RESERVE(receiver->own_numbers, receiver->binary_capacity, (size_t)relayed.number + 1);
    receiver->own_numbers[relayed.number] = binary->number;
}

static frame_id add_script_frame(const struct receiver *receiver, struct raw_frame raw)
{
    struct store *store = receiver->job->store;
    string_id file = receiver->strings[raw.position >> 32];
    struct buffer source = {0};
    buffer_add(&source, slice_basename(store_string(store, file)));
    if ((uint32_t)raw.position)
        buffer_printf(&source, ":%u", (uint32_t)raw.position);
    struct frame frame = {.symbol = receiver->strings[raw.owner],
                          .binary = file,
                          .source = store_add_string(store, buffer_slice(&source)),
                          .flags = FRAME_JIT};
    buffer_deinit(&source);
    return store_add_frame(store, frame);
}

static size_t name_frame(struct receiver *receiver, struct raw_frame raw,
                         frame_id frames[MAX_INLINE_DEPTH])
{
    if (raw.kind == RAW_TRUNCATION) {
        frames[0] = TRUNCATED_FRAME;
        return 1;
    }
    if (raw.kind == RAW_SCRIPT) {
        frames[0] = add_script_frame(receiver, raw);
        return 1;
    }
    if (raw.kind == RAW_LABEL) {
        frames[0] = store_add_frame(receiver->job->store,
                                    (struct frame){.symbol = receiver->strings[raw.owner]});
        return 1;
    }
    struct binary *binary =
        raw.kind == RAW_IN_BINARY
            ? binary_numbered(&receiver->binaries, receiver->own_numbers[raw.owner])
            : NULL;
    if (binary && binary->kind != BINARY_JIT)
        return binaries_frames_at(&receiver->binaries, binary, raw.position, 0, frames);

    frames[0] = store_add_frame(receiver->job->store,
                                (struct frame){.address = raw.position,
                                               .binary = binary ? binary->name : EMPTY_STRING,
                                               .flags = binary ? FRAME_JIT : 0});
    if (binary)
        *(struct binary **)table_at(&receiver->jit_frames, KEY_OF(frames[0])) = binary;
    return 1;
}

/* A perf map grows while its program runs, and Java writes its own only at exit. */
static void name_jit_frames(struct receiver *receiver)
{
    const struct record_job *job = receiver->job;
    for (uint32_t i = 0; i < receiver->jit_frames.count; i++) {
        frame_id id = *(const frame_id *)(const void *)table_key(&receiver->jit_frames, i).data;
        frame_id named[MAX_INLINE_DEPTH];
        binaries_frames_at(&receiver->binaries,
                           *(struct binary **)table_value(&receiver->jit_frames, i),
                           store_frame(job->store, id)->address, 0, named);
        job->hooks.replace_frame(job->hooks.context, id, named[0]);
    }
}

static struct stack frames_of(struct receiver *receiver, struct raw_frame raw)
{
    struct stack *known = table_at(&receiver->named, KEY_OF(raw));
    if (!known->depth) {
        frame_id frames[MAX_INLINE_DEPTH];
        known->depth = name_frame(receiver, raw, frames);
        size_t size = known->depth * sizeof *frames;
        known->frames = memcpy(arena_alloc(&receiver->named_frames, size), frames, size);
    }
    return *known;
}

static void define_stack(struct receiver *receiver, struct byte_cursor in)
{
    size_t depth = 0;
    while (in.rest.size) {
        struct raw_frame raw;
        bytes_copy(&in, &raw, sizeof raw);
        struct stack inlined = frames_of(receiver, raw);
        RESERVE(receiver->frames, receiver->frame_capacity, depth + inlined.depth);
        memcpy(receiver->frames + depth, inlined.frames, inlined.depth * sizeof *inlined.frames);
        depth += inlined.depth;
    }
    if (depth > MAX_STACK_DEPTH) {
        depth = MAX_STACK_DEPTH;
        receiver->frames[depth - 1] = TRUNCATED_FRAME;
    }
    RESERVE(receiver->stacks, receiver->stack_capacity, receiver->stack_count + 1);
    receiver->stacks[receiver->stack_count++] =
        store_add_stack(receiver->job->store, (struct stack){receiver->frames, depth});
}

static void take_definition(struct receiver *receiver, struct byte_cursor *in)
{
    struct definition definition;
    bytes_copy(in, &definition, sizeof definition);
    struct slice contents = bytes_take(in, definition.size);
    if (definition.kind == DEFINES_BINARY) {
        define_binary(receiver, bytes_of(contents));
    } else if (definition.kind == DEFINES_STACK) {
        define_stack(receiver, bytes_of(contents));
    } else {
        RESERVE(receiver->strings, receiver->string_capacity, receiver->string_count + 1);
        receiver->strings[receiver->string_count++] =
            store_add_string(receiver->job->store, contents);
    }
}

static struct origin own_origin(const struct receiver *receiver, struct origin origin)
{
    origin.comm = receiver->strings[origin.comm];
    origin.stack = receiver->stacks[origin.stack];
    return origin;
}

/* It needs no pairing, and counts as one event. */
static void take_operation(struct receiver *receiver, struct byte_cursor *in)
{
    struct operation operation;
    bytes_copy(in, &operation, sizeof operation);
    operation.origin = own_origin(receiver, operation.origin);
    operation.descriptor.file = receiver->strings[operation.descriptor.file];
    operation.source.file = receiver->strings[operation.source.file];
    operation.peer = receiver->strings[operation.peer];
    enum syscall_phase phase = operation.has_entry ? SYSCALL_ENTRY : SYSCALL_EXIT;
    struct sample sample = {.type = receiver->types[syscall_index(operation.kind)][phase],
                            .origin = operation.origin,
                            .cpu = operation.cpu,
                            .period = 1,
                            .syscall = operation.kind};
    receiver->job->health->naming.opens += operation.kind->family == FAMILY_OPEN;
    sink_take_paired(&receiver->job->sink, &sample, &operation);
}

static void take_sample(struct receiver *receiver, struct byte_cursor *in, string_id path)
{
    struct relayed_sample relayed;
    bytes_copy(in, &relayed, sizeof relayed);
    struct sample sample = {
        .type = receiver->types[relayed.syscall][relayed.is_exit ? SYSCALL_EXIT : SYSCALL_ENTRY],
        .origin = own_origin(receiver, relayed.origin),
        .cpu = relayed.cpu,
        .period = 1,
        .syscall = &syscalls[relayed.syscall],
        .arg_count = relayed.arg_count,
        .has_hidden = relayed.has_hidden,
        .path = path,
        .peer = receiver->strings[relayed.peer],
    };
    bytes_copy(in, sample.args, relayed.arg_count * sizeof *sample.args);
    if (relayed.has_hidden)
        sample.hidden = bytes_u64(in);
    sample.path_arg = bytes_take(in, relayed.path_arg_size);
    sample.old_path_arg = bytes_take(in, relayed.old_path_arg_size);
    receiver->samples.take_sample(receiver->samples.context, &sample);
}

static void take_side_band(struct receiver *receiver, struct byte_cursor *in, string_id name)
{
    struct side_band side_band;
    bytes_copy(in, &side_band, sizeof side_band);
    if (side_band.kind == SIDE_BAND_DESCRIPTOR || side_band.kind == SIDE_BAND_PEER)
        side_band.descriptor.name = name;
    if (side_band.kind == SIDE_BAND_GAP)
        receiver->job->health->lost_events = side_band.lost_so_far;
    receiver->samples.take_side_band(receiver->samples.context, &side_band);
}

static void take_event(struct receiver *receiver, struct byte_cursor *in)
{
    struct relayed_head head;
    bytes_copy(in, &head, sizeof head);
    if (head.kind == RELAYS_OPERATION)
        take_operation(receiver, in);
    else if (head.kind == RELAYS_SAMPLE)
        take_sample(receiver, in, receiver->strings[head.path]);
    else
        take_side_band(receiver, in, receiver->strings[head.path]);
}

void *receiver_run(void *context)
{
    struct receiver *receiver = context;
    const struct recorder_hooks *hooks = &receiver->job->hooks;
    struct pairing pairing;
    pairing_init(&pairing, receiver->job->store, receiver->job->health, receiver->job->sink);
    pairing.descriptors.sees_moves = records_all_moves(&receiver->job->settings);
    receiver->samples = pairing_sink(&pairing);
    bool has_begun = false;
    uint64_t due = UINT64_MAX; /* When to commit what has come since the last checkpoint. */
    while (!relay_has_ended(receiver->relay)) {
        const struct relay_batch *batch = relay_receive(receiver->relay, CHECKPOINT_INTERVAL / 4);
        if (batch && !has_begun) {
            hooks->begin(hooks->context);
            has_begun = true;
        }
        if (batch) {
            for (struct byte_cursor in = bytes_of(buffer_slice(&batch->definitions)); in.rest.size;)
                take_definition(receiver, &in);
            for (struct byte_cursor in = bytes_of(buffer_slice(&batch->events)); in.rest.size;)
                take_event(receiver, &in);
            relay_finish_batch(receiver->relay);
            due = due == UINT64_MAX ? monotonic_time() + CHECKPOINT_INTERVAL : due;
        }
        if (monotonic_time() >= due) {
            hooks->checkpoint(hooks->context);
            due = UINT64_MAX;
        }
    }
    pairing_finish(&pairing);
    name_jit_frames(receiver);
    return NULL;
}
