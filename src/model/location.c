#include "model/location.h"

#include "util/number.h"

frame_id location_of_stack(struct store *store, stack_id id)
{
    struct stored_stack stack = store_stack(store, id);
    if (stack.depth == 0)
        return NO_LOCATION;
    size_t outer = 0;
    while (outer + 1 < stack.depth &&
           frame_is_inlined_into(store, stack_frame(stack, outer), stack_frame(stack, outer + 1)))
        outer++;
    if (outer == 0)
        return stack_frame(stack, 0);
    struct frame location = *store_frame(store, stack_frame(stack, outer));
    location.source = store_frame(store, stack_frame(stack, 0))->source;
    return store_add_frame(store, location);
}

struct cpu_state state_of_stack(struct store *store, stack_id id)
{
    struct cpu_state state = {.location = location_of_stack(store, id)};
    const struct frame *frame = store_frame(store, state.location);
    if (frame->flags & FRAME_KERNEL)
        state.mode = slice_starts(store_string(store, frame->binary), "[guest.")
                         ? CPU_MODE_GUEST_KERNEL
                         : CPU_MODE_KERNEL;
    else if (frame->binary != EMPTY_STRING &&
             !slice_is(store_string(store, frame->binary), "[unknown]"))
        state.mode = CPU_MODE_USER;
    return state;
}

int32_t take_source_line(struct slice *source)
{
    const char *colon = slice_find_last_char(*source, ':');
    struct slice digits = colon ? slice_between(colon + 1, slice_end(*source)) : SLICE("");
    uint64_t line;
    if (slice_starts(digits, "0") || !take_decimal(&digits, &line) || digits.size ||
        line > INT32_MAX)
        return 0;
    *source = slice_between(source->data, colon);
    return (int32_t)line;
}
