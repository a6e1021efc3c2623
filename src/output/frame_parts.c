#include "output/frame_parts.h"

#include <stdlib.h>

#include "model/ip_frame.h"

void frame_parter_init(struct frame_parter *parter, struct store *store, struct naming naming)
{
    *parter = (struct frame_parter){.store = store};
    frame_namer_init(&parter->namer, store, naming);
}

void frame_parter_deinit(struct frame_parter *parter)
{
    frame_namer_deinit(&parter->namer);
    free(parter->frames);
    free(parter->stacks);
    buffer_deinit(&parter->levels);
    arena_deinit(&parter->memory);
}

struct frame_parts parts_of_frame(struct frame_parter *parter, frame_id id)
{
    RESERVE_ZEROED(parter->frames, parter->frame_capacity, (size_t)id + 1);
    struct frame_parts *parts = &parter->frames[id];
    if (parts->function == EMPTY_STRING) {
        struct store *store = parter->store;
        struct slice source = store_string(store, store_frame(store, id)->source);
        parts->line = take_source_line(&source);
        parts->source_file = store_add_string(store, source);
        parts->function = store_add_string(store, frame_name(&parter->namer, id));
    }
    return *parts;
}

static void add_levels(struct frame_parter *parter, frame_id id, string_id unknown)
{
    const struct frame *frame = store_frame(parter->store, id);
    struct stack_level level = {parts_of_frame(parter, id).function,
                                frame->source ? frame->source : unknown, frame->flags};
    struct slice names = store_string(parter->store, level.function);
    bool has_several = slice_find_char(names, ';');
    do {
        struct slice name = slice_split(&names, ";");
        if (has_several)
            level.function = store_add_string(parter->store, name);
        buffer_add(&parter->levels, KEY_OF(level));
        level.source = unknown;
        level.flags |= FRAME_INLINED;
    } while (names.size);
}

struct stack_levels levels_of_stack(struct frame_parter *parter, stack_id id)
{
    RESERVE_ZEROED(parter->stacks, parter->stack_capacity, (size_t)id + 1);
    struct stack_levels *known = &parter->stacks[id];
    if (known->levels)
        return *known;

    string_id unknown = store_add_string(parter->store, SLICE("[unknown]"));
    struct stack stack = shown_frames(&parter->namer, id);
    parter->levels.size = 0;
    for (size_t i = stack.depth; i; i--)
        add_levels(parter, stack.frames[i - 1], unknown);
    known->levels = (const void *)arena_copy(&parter->memory, buffer_slice(&parter->levels)).data;
    known->count = parter->levels.size / sizeof(struct stack_level);
    return *known;
}
