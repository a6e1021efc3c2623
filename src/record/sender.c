#include "record/sender.h"

#include <stdlib.h>

void sender_init(struct sender *sender, struct relay *relay, const struct unwinder *unwinder)
{
    *sender = (struct sender){.relay = relay, .binaries = unwinder->binaries, .raw = unwinder->raw};
}

void sender_deinit(struct sender *sender)
{
    batch_deinit(&sender->batch);
    buffer_deinit(&sender->kept);
    free(sender->has_binary);
}

static void begin_definition(struct sender *sender, enum definition_kind kind, size_t size)
{
    struct definition definition = {kind, (uint32_t)size};
    buffer_add(&sender->batch.definitions, KEY_OF(definition));
}

static void define_binary(struct sender *sender, uint32_t number)
{
    RESERVE_ZEROED(sender->has_binary, sender->binary_capacity, (size_t)number + 1);
    if (sender->has_binary[number])
        return;
    sender->has_binary[number] = true;
    const struct binary *binary = binary_numbered(sender->binaries, number);
    struct relayed_binary relayed = {number,
                                     binary->name,
                                     binary->kind,
                                     binary->held,
                                     binary->identity,
                                     binary->root_fd,
                                     binary->jitdump ? binary->jitdump->number : number};
    begin_definition(sender, DEFINES_BINARY, sizeof relayed);
    buffer_add(&sender->batch.definitions, KEY_OF(relayed));
}

static void define_stack(struct sender *sender, struct slice numbers)
{
    const struct table *frames = &sender->raw->frames;
    const frame_id *ids = (const void *)numbers.data;
    size_t depth = numbers.size / sizeof *ids;
    for (size_t i = 0; i < depth; i++) {
        const struct raw_frame *frame = (const void *)table_key(frames, ids[i]).data;
        if (frame->kind != RAW_IN_BINARY)
            continue;
        const struct binary *jitdump = binary_numbered(sender->binaries, frame->owner)->jitdump;
        if (jitdump)
            define_binary(sender, jitdump->number);
        define_binary(sender, frame->owner);
    }
    begin_definition(sender, DEFINES_STACK, depth * sizeof(struct raw_frame));
    for (size_t i = 0; i < depth; i++)
        buffer_add(&sender->batch.definitions, table_key(frames, ids[i]));
}

static void define_what_is_new(struct sender *sender)
{
    const struct store *store = sender->binaries->store;
    for (; sender->string_count < store->strings.count; sender->string_count++) {
        struct slice text = store_string(store, sender->string_count);
        begin_definition(sender, DEFINES_STRING, sizeof text);
        buffer_add(&sender->batch.definitions, KEY_OF(text));
    }
    for (; sender->stack_count < sender->raw->stacks.count; sender->stack_count++)
        define_stack(sender, table_key(&sender->raw->stacks, sender->stack_count));
}

static uint64_t begin_event(struct sender *sender, enum relayed_kind kind)
{
    uint64_t offset = sender->sent_bytes + sender->batch.events.size;
    struct relayed_head head = {kind, EMPTY_STRING};
    buffer_add(&sender->batch.events, KEY_OF(head));
    return offset;
}

uint64_t sender_add_sample(struct sender *sender, const struct sample *sample,
                           enum syscall_phase phase)
{
    uint64_t offset = begin_event(sender, RELAYS_SAMPLE);
    struct buffer *events = &sender->batch.events;
    struct slice path = slice_first(sample->path_arg, UINT16_MAX);
    struct slice old_path = slice_first(sample->old_path_arg, UINT16_MAX);
    struct relayed_sample relayed = {
        .origin = sample->origin,
        .cpu = sample->cpu,
        .path_arg_size = (uint16_t)path.size,
        .old_path_arg_size = (uint16_t)old_path.size,
        .peer = sample->peer,
        .syscall = (uint8_t)syscall_index(sample->syscall),
        .arg_count = (uint8_t)sample->arg_count,
        .is_exit = phase == SYSCALL_EXIT,
        .has_hidden = sample->has_hidden,
    };
    buffer_add(events, KEY_OF(relayed));
    buffer_add(events, slice_first(KEY_OF(sample->args), relayed.arg_count * sizeof *sample->args));
    if (sample->has_hidden)
        buffer_add(events, KEY_OF(sample->hidden));
    if (path.size)
        buffer_add(events, path);
    if (old_path.size)
        buffer_add(events, old_path);
    return offset;
}

uint64_t sender_add_side_band(struct sender *sender, const struct side_band *side_band)
{
    uint64_t offset = begin_event(sender, RELAYS_SIDE_BAND);
    buffer_add(&sender->batch.events, KEY_OF(*side_band));
    return offset;
}

uint64_t sender_add_descriptor(struct sender *sender, struct thread_ids thread, int32_t fd,
                               enum inherited_state state, uint32_t flags)
{
    struct side_band side_band = {SIDE_BAND_DESCRIPTOR, thread,
                                  .descriptor = {.fd = fd, .state = state, .flags = flags}};
    return sender_add_side_band(sender, &side_band);
}

uint64_t sender_add_operation(struct sender *sender, const struct operation *operation)
{
    uint64_t offset = begin_event(sender, RELAYS_OPERATION);
    buffer_add(&sender->batch.events, KEY_OF(*operation));
    return offset;
}

void sender_set_path(struct sender *sender, uint64_t offset, struct slice path)
{
    string_id id = store_add_string(sender->binaries->store, path);
    char *event = sender->batch.events.data + (offset - sender->sent_bytes);
    memcpy(event + offsetof(struct relayed_head, path), &id, sizeof id);
}

static void send_first(struct sender *sender, size_t size)
{
    define_what_is_new(sender);
    buffer_set(&sender->kept, slice_after(buffer_slice(&sender->batch.events), size));
    sender->batch.events.size = size;
    sender->sent_bytes += size;
    relay_send(sender->relay, &sender->batch);
    buffer_add(&sender->batch.events, buffer_slice(&sender->kept));
}

void sender_offer(struct sender *sender, uint64_t before)
{
    size_t size =
        slice_first(buffer_slice(&sender->batch.events), before - sender->sent_bytes).size;
    if (size >= FULL_BATCH_SIZE || (size && relay_is_idle(sender->relay)))
        send_first(sender, size);
}

void sender_announce(struct sender *sender)
{
    send_first(sender, sender->batch.events.size);
}

void sender_flush(struct sender *sender)
{
    if (sender->batch.events.size)
        sender_announce(sender);
}
