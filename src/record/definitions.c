#include "record/definitions.h"

struct jit_stack {
    struct slice raw_frames;
    uint32_t version; /* Of the perf maps, when it was named. */
};

void definitions_init(struct definitions *definitions, const struct record_job *job)
{
    *definitions = (struct definitions){.job = job};
    binaries_init(&definitions->binaries, job->store, job->health,
                  (struct symbol_options){.needs_lines = true, .is_live = true});
    definitions->binaries.is_same_release = true;
    bool sees_writes = job->settings.is_wanted[syscall_index(syscall_named(SLICE("write")))];
    perf_maps_init(&definitions->maps, job->store, !job->command && sees_writes);
    table_init(&definitions->jit_stacks, sizeof(struct jit_stack));
    table_init(&definitions->named, sizeof(struct stack));
    table_init(&definitions->undated, sizeof(struct binary *));
}

void definitions_deinit(struct definitions *definitions)
{
    binaries_deinit(&definitions->binaries);
    perf_maps_deinit(&definitions->maps);
    free(definitions->strings);
    free(definitions->stacks);
    free(definitions->own_numbers);
    id_set_deinit(&definitions->has_jit);
    table_deinit(&definitions->jit_stacks);
    table_deinit(&definitions->named);
    table_deinit(&definitions->undated);
    arena_deinit(&definitions->memory);
    free(definitions->frames);
}

static void define_binary(struct definitions *definitions, struct byte_cursor in)
{
    struct relayed_binary relayed;
    bytes_copy(&in, &relayed, sizeof relayed);
    struct slice name = store_string(definitions->job->store, definitions->strings[relayed.name]);
    struct binary *binary =
        binaries_get(&definitions->binaries, relayed.kind, name, &relayed.identity);
    binary->held = relayed.held;
    binary->root_fd = relayed.root_fd;
    RESERVE(definitions->own_numbers, definitions->binary_capacity, (size_t)relayed.number + 1);
    definitions->own_numbers[relayed.number] = binary->number;
    if (relayed.jitdump != relayed.number)
        binary->jitdump =
            binary_numbered(&definitions->binaries, definitions->own_numbers[relayed.jitdump]);
}

static frame_id add_script_frame(const struct definitions *definitions, struct raw_frame raw)
{
    struct store *store = definitions->job->store;
    string_id file = definitions->strings[raw.position >> 32];
    struct buffer source = {0};
    buffer_add(&source, slice_basename(store_string(store, file)));
    if ((uint32_t)raw.position)
        buffer_printf(&source, ":%u", (uint32_t)raw.position);
    struct frame frame = {.symbol = definitions->strings[raw.owner],
                          .binary = file,
                          .source = store_add_string(store, buffer_slice(&source)),
                          .flags = FRAME_JIT | FRAME_SCRIPT};
    buffer_deinit(&source);
    return store_add_frame(store, frame);
}

static frame_id add_jit_frame(struct definitions *definitions, struct binary *map, uint64_t address)
{
    struct store *store = definitions->job->store;
    struct frame frame = {.address = address, .binary = map->name, .flags = FRAME_JIT};
    frame.symbol =
        store_add_string(store, perf_maps_find(&definitions->maps, map, address, &frame.offset));
    frame.flags |= frame.symbol ? FRAME_HAS_OFFSET : 0;
    frame_id id = store_add_frame(store, frame);
    if (!frame.symbol)
        *(struct binary **)table_at(&definitions->undated, KEY_OF(id)) = map;
    return id;
}

void definitions_finish(struct definitions *definitions)
{
    const struct record_job *job = definitions->job;
    for (uint32_t i = 0; i < definitions->undated.count; i++) {
        frame_id id = *(const frame_id *)(const void *)table_key(&definitions->undated, i).data;
        frame_id named[MAX_INLINE_DEPTH];
        binaries_frames_at(&definitions->binaries,
                           *(struct binary **)table_value(&definitions->undated, i),
                           store_frame(job->store, id)->address, 0, named);
        job->hooks.replace_frame(job->hooks.context, id, named[0]);
    }
}

/* NULL if it is in none. */
static struct binary *binary_of(const struct definitions *definitions, struct raw_frame raw)
{
    return raw.kind == RAW_IN_BINARY
               ? binary_numbered(&definitions->binaries, definitions->own_numbers[raw.owner])
               : NULL;
}

static size_t name_frame(struct definitions *definitions, struct raw_frame raw,
                         frame_id frames[MAX_INLINE_DEPTH])
{
    struct store *store = definitions->job->store;
    if (raw.kind == RAW_IN_BINARY)
        return binaries_frames_at(&definitions->binaries, binary_of(definitions, raw), raw.position,
                                  0, frames);
    if (raw.kind == RAW_TRUNCATION)
        frames[0] = TRUNCATED_FRAME;
    else if (raw.kind == RAW_SCRIPT)
        frames[0] = add_script_frame(definitions, raw);
    else if (raw.kind == RAW_LABEL)
        frames[0] =
            store_add_frame(store, (struct frame){.symbol = definitions->strings[raw.owner]});
    else
        frames[0] = store_add_frame(store, (struct frame){.address = raw.position});
    return 1;
}

static struct stack frames_of(struct definitions *definitions, struct raw_frame raw)
{
    struct stack *known = table_at(&definitions->named, KEY_OF(raw));
    if (!known->depth) {
        frame_id frames[MAX_INLINE_DEPTH];
        known->depth = name_frame(definitions, raw, frames);
        size_t size = known->depth * sizeof *frames;
        known->frames = memcpy(arena_alloc(&definitions->memory, size), frames, size);
    }
    return *known;
}

static stack_id name_stack(struct definitions *definitions, struct byte_cursor in)
{
    size_t depth = 0;
    while (in.rest.size) {
        struct raw_frame raw;
        bytes_copy(&in, &raw, sizeof raw);
        struct binary *binary = binary_of(definitions, raw);
        bool is_jit = binary && binary->kind == BINARY_JIT;
        frame_id jit = is_jit ? add_jit_frame(definitions, binary, raw.position) : 0;
        struct stack inlined = is_jit ? (struct stack){&jit, 1} : frames_of(definitions, raw);
        RESERVE(definitions->frames, definitions->frame_capacity, depth + inlined.depth);
        memcpy(definitions->frames + depth, inlined.frames, inlined.depth * sizeof *inlined.frames);
        depth += inlined.depth;
    }
    if (depth > MAX_STACK_DEPTH) {
        depth = MAX_STACK_DEPTH;
        definitions->frames[depth - 1] = TRUNCATED_FRAME;
    }
    return store_add_stack(definitions->job->store, (struct stack){definitions->frames, depth});
}

static bool has_jit_frame(const struct definitions *definitions, struct byte_cursor in)
{
    while (in.rest.size) {
        struct raw_frame raw;
        bytes_copy(&in, &raw, sizeof raw);
        const struct binary *binary = binary_of(definitions, raw);
        if (binary && binary->kind == BINARY_JIT)
            return true;
    }
    return false;
}

/* One with JIT code is named when it is used, since it is defined ahead of the writes before. */
static void define_stack(struct definitions *definitions, struct slice raw_frames)
{
    stack_id id = (stack_id)definitions->stack_count++;
    RESERVE(definitions->stacks, definitions->stack_capacity, definitions->stack_count);
    if (!has_jit_frame(definitions, bytes_of(raw_frames))) {
        definitions->stacks[id] = name_stack(definitions, bytes_of(raw_frames));
        return;
    }
    id_set_add(&definitions->has_jit, id);
    *(struct jit_stack *)table_at(&definitions->jit_stacks, KEY_OF(id)) = (struct jit_stack){
        arena_copy(&definitions->memory, raw_frames), definitions->maps.version - 1};
}

stack_id definitions_stack(struct definitions *definitions, stack_id id)
{
    struct jit_stack *jit = id_set_has(&definitions->has_jit, id)
                                ? table_get(&definitions->jit_stacks, KEY_OF(id))
                                : NULL;
    if (jit && jit->version != definitions->maps.version) {
        jit->version = definitions->maps.version;
        definitions->stacks[id] = name_stack(definitions, bytes_of(jit->raw_frames));
    }
    return definitions->stacks[id];
}

void definitions_take(struct definitions *definitions, struct byte_cursor *in)
{
    struct definition definition;
    bytes_copy(in, &definition, sizeof definition);
    struct slice contents = bytes_take(in, definition.size);
    if (definition.kind == DEFINES_BINARY) {
        define_binary(definitions, bytes_of(contents));
    } else if (definition.kind == DEFINES_STACK) {
        define_stack(definitions, contents);
    } else {
        struct slice text;
        memcpy(&text, contents.data, sizeof text);
        RESERVE(definitions->strings, definitions->string_capacity, definitions->string_count + 1);
        definitions->strings[definitions->string_count++] =
            store_borrow_string(definitions->job->store, text);
    }
}
