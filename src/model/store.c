#include "model/store.h"

#include "util/memory.h"

_Static_assert(sizeof(struct frame) == 32, "a frame is a table key, so it must have no padding");

void store_init(struct store *store)
{
    table_init(&store->strings, sizeof(uint32_t));
    table_init(&store->frames, sizeof(uint32_t));
    table_init(&store->stacks, 0);
    table_init(&store->event_types, sizeof(struct event_type *));
    store->event_type_memory = (struct arena){0};

    /* These take the ids that the header promises. The flags keep real frames off this one. */
    store_add_string(store, SLICE(""));
    store_add_frame(store, (struct frame){.address = UINT64_MAX, .flags = UINT32_C(1) << 31});
    table_intern(&store->stacks, SLICE(""));
}

void store_deinit(struct store *store)
{
    table_deinit(&store->strings);
    table_deinit(&store->frames);
    table_deinit(&store->stacks);
    table_deinit(&store->event_types);
    arena_deinit(&store->event_type_memory);
}

stack_id store_add_stack(struct store *store, struct stack stack)
{
    if (stack.depth == 0)
        return EMPTY_STACK;
    struct slice key = {(const char *)stack.frames, stack.depth * sizeof(frame_id)};
    frame_id newest = 0;
    for (size_t i = 0; i < stack.depth; i++)
        newest = stack.frames[i] > newest ? stack.frames[i] : newest;
    return table_intern_at_home(&store->stacks, key, table_value(&store->frames, newest));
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
