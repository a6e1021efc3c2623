/*
 * Keeps strings, frames, stacks and event types. Each is interned once and then
 * travels as an id; what the getters return stays valid until store_deinit, its own or that of a
 * string's lender. Not thread-safe.
 */
#ifndef MODEL_STORE_H
#define MODEL_STORE_H

#include "model/syscall.h"
#include "util/id_set.h"
#include "util/table.h"

typedef uint32_t string_id;
typedef uint32_t frame_id;
typedef uint32_t stack_id;

enum {
    EMPTY_STRING = 0,
    EMPTY_STACK = 0,
    TRUNCATED_FRAME = 0, /* Stands outermost, for the callers that could not be seen. */
    MAX_STACK_DEPTH = 65536,
};

enum frame_flag {
    FRAME_INLINED = 1 << 0,
    FRAME_KERNEL = 1 << 1,
    FRAME_JIT = 1 << 2,
    FRAME_HAS_OFFSET = 1 << 3,
    FRAME_IS_NAMED = 1 << 4, /* Its symbol has been through the naming rules already. */
    /* At most one, where the binary that would tell the layer is no longer known. */
    FRAME_OF_SYSTEM = 1 << 5,
    FRAME_OF_RUNTIME = 1 << 6,
    FRAME_OF_APPLICATION = 1 << 7,
    FRAME_OF_LIBRARY = 1 << 8,
    /* With FRAME_JIT: a recorder read it from Python or Java. Its `binary` is its source's path. */
    FRAME_SCRIPT = 1 << 9,
};

/* A code location as the input gave it. stack/frame_name.h turns it into a name to show. */
struct frame {
    uint64_t address;
    uint64_t offset;  /* From the start of the symbol. */
    string_id symbol; /* Perhaps mangled. Each of these strings is empty when unknown. */
    string_id binary;
    string_id source; /* "file:line" */
    uint32_t flags;   /* enum frame_flag */
};

struct stack {
    const frame_id *frames; /* Leaf first. */
    size_t depth;
};

/*
 * A stack is kept in three parts: its newest frame, and the runs of frames on either side. What is
 * new about a stack is mostly that one frame, so the runs are shared with many others.
 */
struct stack_parts {
    uint32_t inner; /* Ids in the store's `runs`, of which 0 is empty. */
    frame_id newest;
    uint32_t outer;
};

/* Those parts, for stack_frame. */
struct stored_stack {
    struct stack inner;
    frame_id newest;
    struct stack outer;
    size_t depth;
};

#define FOLDED_EVENT "folded"

struct event_type {
    string_id name; /* As perf prints it; empty if the input does not say. */
    uint32_t index; /* Counts from 0, in order of first appearance. */
    struct syscall_event role;
    bool is_folded; /* Its samples are lines of folded stacks, with their weights as periods. */
};

struct store {
    struct table strings; /* -> the home of the frames with this symbol */
    struct table frames;  /* -> the home of the stacks whose newest frame it is */
    struct table stacks;  /* Of struct stack_parts */
    struct table runs;    /* Of frame ids, leaf first. */
    struct id_set truncated_stacks;
    struct table event_types;
    struct arena event_type_memory;
};

void store_init(struct store *store);
void store_deinit(struct store *store);

static inline string_id store_add_string(struct store *store, struct slice text)
{
    return table_intern(&store->strings, text);
}

/* For a string of another store, or the end of one, whose bytes it shares. See store_adopt_strings.
 */
static inline string_id store_borrow_string(struct store *store, struct slice text)
{
    return table_intern_borrowed(&store->strings, text);
}

/* Call it before a store that has lent strings ends, if the borrower lives on. */
void store_adopt_strings(struct store *store, struct store *lender);

/* A NUL follows the bytes. */
static inline struct slice store_string(const struct store *store, string_id id)
{
    return store->strings.keys[id];
}

static inline frame_id store_add_frame(struct store *store, struct frame frame)
{
    uint32_t *home = table_value(&store->strings, frame.symbol);
    return table_intern_at_home(&store->frames, KEY_OF(frame), home);
}

static inline const struct frame *store_frame(const struct store *store, frame_id id)
{
    return TABLE_KEY(struct frame, &store->frames, id);
}

stack_id store_add_stack(struct store *store, struct stack stack);

uint32_t store_add_run(struct store *store, struct stack run);

/* For a stack that is not truncated, and whose runs have only ids below its `newest`. */
static inline stack_id store_add_stack_parts(struct store *store, struct stack_parts parts)
{
    return table_intern_at_home(&store->stacks, KEY_OF(parts),
                                table_value(&store->frames, parts.newest));
}

static inline struct stack store_run(const struct store *store, uint32_t id)
{
    struct slice key = store->runs.keys[id];
    return (struct stack){(const void *)key.data, key.size / sizeof(frame_id)};
}

/* EMPTY_STACK has empty runs, and no frame for its `newest`. */
static inline const struct stack_parts *store_stack_parts(const struct store *store, stack_id id)
{
    return TABLE_KEY(struct stack_parts, &store->stacks, id);
}

static inline struct stored_stack store_stack(const struct store *store, stack_id id)
{
    const struct stack_parts *parts = store_stack_parts(store, id);
    struct stack inner = store_run(store, parts->inner);
    struct stack outer = store_run(store, parts->outer);
    return (struct stored_stack){inner, parts->newest, outer,
                                 inner.depth + (id != EMPTY_STACK) + outer.depth};
}

/* The leaf has index 0. */
static inline frame_id stack_frame(struct stored_stack stack, size_t index)
{
    return index < stack.inner.depth    ? stack.inner.frames[index]
           : index == stack.inner.depth ? stack.newest
                                        : stack.outer.frames[index - stack.inner.depth - 1];
}

/* `frames` has room for its depth. */
struct stack join_stack_parts(struct stored_stack stack, frame_id *frames);

static inline bool store_stack_is_truncated(const struct store *store, stack_id id)
{
    return id_set_has(&store->truncated_stacks, id);
}

static inline bool stack_is_truncated(struct stack stack)
{
    return stack.depth && stack.frames[stack.depth - 1] == TRUNCATED_FRAME;
}

/* perf also calls a real frame inlined when its debug name differs from its symbol. */
static inline bool frame_is_inlined_into(const struct store *store, frame_id id, frame_id next)
{
    const struct frame *frame = store_frame(store, id);
    return frame->flags & FRAME_INLINED && store_frame(store, next)->address == frame->address;
}

static inline bool frame_is_inlined_into_next(const struct store *store, struct stack stack,
                                              size_t index)
{
    return index + 1 < stack.depth &&
           frame_is_inlined_into(store, stack.frames[index], stack.frames[index + 1]);
}

const struct event_type *store_add_event_type(struct store *store, struct slice name);

/* FRAME_KERNEL, FRAME_JIT or 0, judged by the name that perf gives a binary. */
uint32_t frame_flags_of_binary(struct slice binary);

#endif
