#include "output/frame_parts.h"

#include <stdlib.h>

#include "model/location.h"

void parts_cache_init(struct parts_cache *cache, struct store *store, struct naming naming)
{
    *cache = (struct parts_cache){.store = store};
    frame_namer_init(&cache->namer, store, naming);
}

void parts_cache_deinit(struct parts_cache *cache)
{
    frame_namer_deinit(&cache->namer);
    free(cache->frames);
    free(cache->stacks);
    buffer_deinit(&cache->levels);
    arena_deinit(&cache->memory);
}

struct frame_parts parts_of_frame(struct parts_cache *cache, frame_id id)
{
    RESERVE_ZEROED(cache->frames, cache->frame_capacity, (size_t)id + 1);
    struct frame_parts *parts = &cache->frames[id];
    if (parts->function == EMPTY_STRING) {
        struct store *store = cache->store;
        struct slice source = store_string(store, store_frame(store, id)->source);
        parts->line = take_source_line(&source);
        parts->source_file = store_add_string(store, source);
        parts->function = store_add_string(store, frame_name(&cache->namer, id));
    }
    return *parts;
}

static void add_levels(struct parts_cache *cache, frame_id id, string_id unknown)
{
    const struct frame *frame = store_frame(cache->store, id);
    struct stack_level level = {parts_of_frame(cache, id).function,
                                frame->source ? frame->source : unknown, frame->flags};
    struct slice names = store_string(cache->store, level.function);
    bool has_several = slice_find_char(names, ';');
    do {
        struct slice name = slice_split(&names, ";");
        if (has_several)
            level.function = store_add_string(cache->store, name);
        buffer_add(&cache->levels, KEY_OF(level));
        level.source = unknown;
        level.flags |= FRAME_INLINED;
    } while (names.size);
}

struct stack_levels levels_of_stack(struct parts_cache *cache, stack_id id)
{
    RESERVE_ZEROED(cache->stacks, cache->stack_capacity, (size_t)id + 1);
    struct stack_levels *known = &cache->stacks[id];
    if (known->levels)
        return *known;

    string_id unknown = store_add_string(cache->store, SLICE("[unknown]"));
    struct stack stack = shown_frames(&cache->namer, id);
    cache->levels.size = 0;
    for (size_t i = stack.depth; i; i--)
        add_levels(cache, stack.frames[i - 1], unknown);
    known->levels = (const void *)arena_copy(&cache->memory, buffer_slice(&cache->levels)).data;
    known->count = cache->levels.size / sizeof(struct stack_level);
    return *known;
}
