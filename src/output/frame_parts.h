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

struct frame_parter {
    struct store *store;
    struct frame_namer namer;
    struct frame_parts *frames;
    size_t frame_capacity;
    struct stack_levels *stacks;
    size_t stack_capacity;
    struct buffer levels;
    struct arena memory;
};

void frame_parter_init(struct frame_parter *parter, struct store *store, struct naming naming);
void frame_parter_deinit(struct frame_parter *parter);

struct frame_parts parts_of_frame(struct frame_parter *parter, frame_id id);
struct stack_levels levels_of_stack(struct frame_parter *parter, stack_id id);

#endif
