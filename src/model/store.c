#include "model/store.h"

#include "util/memory.h"

_Static_assert(sizeof(struct frame) == 32, "a frame is a table key, so it must have no padding");

void store_init(struct store *store)
{
    table_init(&store->strings, sizeof(uint32_t));
    table_init_fixed(&store->frames, sizeof(struct frame), sizeof(uint32_t));
    table_init_fixed(&store->stacks, sizeof(struct stack_parts), 0);
    table_init(&store->runs, 0);
    store->truncated_stacks = (struct id_set){0};
    table_init(&store->event_types, sizeof(struct event_type *));
    store->event_type_memory = (struct arena){0};

    /* These take the ids that the header promises. The flags keep real frames off this one. */
    store_add_string(store, SLICE(""));
    store_add_frame(store, (struct frame){.address = UINT64_MAX, .flags = UINT32_C(1) << 31});
    table_intern(&store->runs, SLICE(""));
    table_intern(&store->stacks, KEY_OF((struct stack_parts){.newest = UINT32_MAX}));
}

void store_deinit(struct store *store)
{
    table_deinit(&store->strings);
    table_deinit(&store->frames);
    table_deinit(&store->stacks);
    table_deinit(&store->runs);
    id_set_deinit(&store->truncated_stacks);
    table_deinit(&store->event_types);
    arena_deinit(&store->event_type_memory);
}

void store_adopt_strings(struct store *store, struct store *lender)
{
    arena_adopt(&store->strings.key_bytes, &lender->strings.key_bytes);
}

static struct slice bytes_of_run(struct stack run)
{
    return (struct slice){(const char *)run.frames, run.depth * sizeof(frame_id)};
}

uint32_t store_add_run(struct store *store, struct stack run)
{
    return run.depth ? table_intern(&store->runs, bytes_of_run(run)) : 0;
}

static inline bool is_run(const struct store *store, uint32_t id, struct stack run)
{
    struct stack known = store_run(store, id);
    return known.depth == run.depth &&
           words_equal(known.frames, run.frames, bytes_of_run(run).size);
}

stack_id store_add_stack(struct store *store, struct stack stack)
{
    if (stack.depth == 0)
        return EMPTY_STACK;
    frame_id newest = 0;
    for (size_t i = 0; i < stack.depth; i++)
        newest = stack.frames[i] > newest ? stack.frames[i] : newest;
    struct stack inner = {stack.frames, 0};
    while (stack.frames[inner.depth] != newest)
        inner.depth++;
    struct stack outer = {stack.frames + inner.depth + 1, stack.depth - inner.depth - 1};

    /* A run that the stack at home has too needs no hashing. */
    uint32_t *home = table_value(&store->frames, newest);
    const struct stack_parts *known = store_stack_parts(store, *home ? *home - 1 : EMPTY_STACK);
    bool has_inner = is_run(store, known->inner, inner);
    bool has_outer = is_run(store, known->outer, outer);
    if (*home && has_inner && has_outer)
        return *home - 1;
    struct stack_parts parts = {.inner = has_inner ? known->inner : store_add_run(store, inner),
                                newest};
    parts.outer = has_outer ? known->outer : store_add_run(store, outer);
    stack_id id = store_add_stack_parts(store, parts);
    if (stack_is_truncated(stack))
        id_set_add(&store->truncated_stacks, id);
    return id;
}

struct stack join_stack_parts(struct stored_stack stack, frame_id *frames)
{
    if (stack.depth) {
        memcpy(frames, stack.inner.frames, bytes_of_run(stack.inner).size);
        frames[stack.inner.depth] = stack.newest;
        memcpy(frames + stack.inner.depth + 1, stack.outer.frames, bytes_of_run(stack.outer).size);
    }
    return (struct stack){frames, stack.depth};
}

const struct event_type *store_add_event_type(struct store *store, struct slice name)
{
    uint32_t index = table_intern(&store->event_types, name);
    struct event_type **type = table_value(&store->event_types, index);
    if (!*type) {
        *type = arena_alloc(&store->event_type_memory, sizeof **type);
        **type = (struct event_type){store_add_string(store, name), index, syscall_event_of(name),
                                     slice_is(name, FOLDED_EVENT)};
    }
    return *type;
}

/* perf brackets both kernel modules and the user mappings that have no file. */
static const char *const user_mappings[] = {"[unknown]", "[vdso",  "[vsyscall]", "[vvar",
                                            "[heap]",    "[stack", "[anon",      "[uprobes]"};

/* Code that the kernel makes as it runs has its function's name for a binary. */
static const char *const ksymbols[] = {"bpf_prog_",        "bpf_trampoline_",
                                       "bpf_dispatcher_",  "ftrace_trampoline",
                                       "kprobe_insn_page", "kprobe_optinsn_page"};

uint32_t frame_flags_of_binary(struct slice binary)
{
    struct slice name = slice_basename(binary);
    if ((slice_starts(name, "perf-") && slice_ends(name, ".map")) ||
        (slice_starts(name, "jitted-") && slice_ends(name, ".so")) || slice_starts(binary, "[JIT"))
        return FRAME_JIT;
    if (slice_starts(binary, "["))
        return SLICE_ANY(slice_starts, binary, user_mappings) ? 0 : FRAME_KERNEL;
    if (slice_starts(name, "vmlinux") || slice_ends(name, ".ko") || slice_find(name, ".ko.") ||
        SLICE_ANY(slice_starts, binary, ksymbols))
        return FRAME_KERNEL;
    return 0;
}
