/* Frames and stacks as ids of the strings that exports show. Each is worked out once. */
#ifndef OUTPUT_FRAME_PARTS_H
#define OUTPUT_FRAME_PARTS_H

#include "stack/frame_name.h"

struct frame_parts {
    string_id function; /* As frame_name gives it. */
    string_id source_file;
    int32_t line; /* Or 0. */
};

/* One part of a folded line. A Java frame with inlined methods has several. */
struct stack_level {
    string_id function;
    string_id source; /* "file:line", or "[unknown]". */
    uint32_t flags;   /* enum frame_flag */
};

struct stack_levels {
    const struct stack_level *levels; /* Root first. Valid until deinit. */
    size_t count;
};

struct parts_cache {
    struct store *store;
    struct frame_namer namer;
    struct frame_parts *frames;
    size_t frame_capacity;
    struct stack_levels *stacks;
    size_t stack_capacity;
    struct buffer levels;
    struct arena memory;
};

void parts_cache_init(struct parts_cache *cache, struct store *store, struct naming naming);
void parts_cache_deinit(struct parts_cache *cache);

struct frame_parts parts_of_frame(struct parts_cache *cache, frame_id id);
struct stack_levels levels_of_stack(struct parts_cache *cache, stack_id id);

#endif
