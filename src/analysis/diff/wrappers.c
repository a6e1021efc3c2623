#include "analysis/diff/wrappers.h"

enum {
    NO_NODE = UINT32_MAX - 1 /* The parent of a tree's first nodes. */
};

void wrappers_init(struct wrappers *wrappers, const struct store *store)
{
    *wrappers = (struct wrappers){.store = store};
    table_init(&wrappers->heads, 0);
    table_init(&wrappers->tails, 0);
}

void wrappers_deinit(struct wrappers *wrappers)
{
    table_deinit(&wrappers->heads);
    table_deinit(&wrappers->tails);
    id_set_deinit(&wrappers->shared);
    free(wrappers->functions);
}

static void list_functions(struct wrappers *wrappers, stack_id id)
{
    struct stored_stack stack = store_stack(wrappers->store, id);
    RESERVE(wrappers->functions, wrappers->capacity, stack.depth);
    wrappers->count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame *frame = store_frame(wrappers->store, stack_frame(stack, i));
        if (frame->flags & FRAME_OF_APPLICATION && frame->symbol != EMPTY_STRING)
            wrappers->functions[wrappers->count++] = stack_frame(stack, i);
    }
}

void wrappers_add_changed(struct wrappers *wrappers, stack_id stack)
{
    list_functions(wrappers, stack);
    uint32_t head[] = {NO_NODE, 0};
    uint32_t tail[] = {NO_NODE, 0};
    for (size_t i = 0; i < wrappers->count; i++) {
        head[1] = wrappers->functions[wrappers->count - 1 - i];
        head[0] = table_intern(&wrappers->heads, KEY_OF(head));
        tail[1] = wrappers->functions[i];
        tail[0] = table_intern(&wrappers->tails, KEY_OF(tail));
    }
}

void wrappers_add_steady(struct wrappers *wrappers, stack_id stack)
{
    list_functions(wrappers, stack);
    /* Nothing has changed below the first `own` functions, as they are called here. */
    size_t own = wrappers->count;
    for (uint32_t head[] = {NO_NODE, 0}; own; own--) {
        head[1] = wrappers->functions[own - 1];
        head[0] = table_find(&wrappers->heads, KEY_OF(head));
        if (head[0] == TABLE_MISSING)
            break;
    }
    uint32_t tail[] = {NO_NODE, 0};
    for (size_t i = 0; i < own; i++) {
        tail[1] = wrappers->functions[i];
        tail[0] = table_find(&wrappers->tails, KEY_OF(tail));
        if (tail[0] == TABLE_MISSING)
            break;
        id_set_add(&wrappers->shared, tail[1]);
    }
}

struct stack without_wrappers(struct wrappers *wrappers, stack_id stack)
{
    list_functions(wrappers, stack);
    size_t culprit = 0;
    for (size_t i = 0; i + 1 < wrappers->count; i++)
        if (id_set_has(&wrappers->shared, wrappers->functions[i]))
            culprit = i + 1;
    return wrappers->count
               ? (struct stack){wrappers->functions + culprit, wrappers->count - culprit}
               : (struct stack){0};
}
