#include "stack/frame_name.h"

#include <inttypes.h>
#include <stdlib.h>

#include "stack/demangle.h"
#include "stack/symbol_name.h"
#include "util/number.h"

void frame_namer_init(struct frame_namer *namer, const struct store *store, struct naming naming)
{
    *namer = (struct frame_namer){.store = store, .naming = naming};
}

void frame_namer_deinit(struct frame_namer *namer)
{
    free(namer->names);
    arena_deinit(&namer->memory);
    buffer_deinit(&namer->name);
    buffer_deinit(&namer->symbol);
    free(namer->shown);
}

static void add_placeholder(struct frame_namer *namer, const struct frame *frame)
{
    struct slice binary = slice_basename(store_string(namer->store, frame->binary));
    buffer_add_char(&namer->name, '[');
    add_folded_name(&namer->name, binary.size ? binary : SLICE("unknown"));
    if (namer->naming.show_addresses)
        buffer_printf(&namer->name, " <%" PRIx64 ">", frame->address);
    buffer_add_char(&namer->name, ']');
}

static void add_native_symbol(struct frame_namer *namer, struct slice symbol)
{
    namer->symbol.size = 0;
    if (namer->naming.keep_mangled)
        buffer_add(&namer->symbol, symbol);
    else
        demangle(symbol, DEMANGLE_NAME_ONLY, &namer->symbol);
    drop_parameter_list(&namer->symbol);
    add_folded_name(&namer->name, buffer_slice(&namer->symbol));
}

static void add_line_and_marks(struct frame_namer *namer, const struct frame *frame)
{
    if (namer->naming.show_lines && frame->source != EMPTY_STRING) {
        buffer_add(&namer->name, SLICE(" ("));
        add_folded_name(&namer->name, store_string(namer->store, frame->source));
        buffer_add_char(&namer->name, ')');
    }
    if (namer->naming.mark_kernel && frame->flags & FRAME_KERNEL)
        buffer_add(&namer->name, SLICE("_[k]"));
    if (namer->naming.mark_jit && frame->flags & FRAME_JIT &&
        !slice_ends(buffer_slice(&namer->name), "_[j]"))
        buffer_add(&namer->name, SLICE("_[j]"));
}

static void add_inlined_java_methods(struct frame_namer *namer, struct slice methods)
{
    while (methods.size && !namer->naming.hide_inlined) {
        buffer_add_char(&namer->name, ';');
        add_folded_name(&namer->name, java_method_name(slice_split(&methods, "->")));
        if (!slice_ends(buffer_slice(&namer->name), "_[i]"))
            buffer_add(&namer->name, SLICE("_[i]"));
    }
}

static void compose_name(struct frame_namer *namer, const struct frame *frame)
{
    struct slice symbol = store_string(namer->store, frame->symbol);
    struct slice inlined_methods = SLICE("");

    bool follows_rules = !(frame->flags & (FRAME_IS_NAMED | FRAME_SCRIPT));
    if (symbol.size == 0) {
        add_placeholder(namer, frame);
    } else if (follows_rules && (!(frame->flags & FRAME_JIT) || slice_starts(symbol, "_Z"))) {
        add_native_symbol(namer, symbol);
    } else if (follows_rules && is_java_symbol(symbol)) {
        inlined_methods = symbol;
        add_folded_name(&namer->name, java_method_name(slice_split(&inlined_methods, "->")));
    } else {
        add_folded_name(&namer->name, symbol);
    }
    add_line_and_marks(namer, frame);
    add_inlined_java_methods(namer, inlined_methods);
}

struct slice plain_frame_name(const struct frame_namer *namer, frame_id id)
{
    const struct frame *frame = store_frame(namer->store, id);
    struct slice symbol = store_string(namer->store, frame->symbol);
    bool is_plain = !(frame->flags & (FRAME_KERNEL | FRAME_JIT)) &&
                    !(namer->naming.show_lines && frame->source) && !may_be_mangled(symbol);
    /* Each byte that a naming rule looks for is '@', or is below the letters and is no digit. */
    for (size_t i = 0; is_plain && i < symbol.size; i++)
        is_plain = (symbol.data[i] > '@') || is_digit(symbol.data[i]);
    return is_plain ? symbol : SLICE("");
}

struct slice passing_frame_name(struct frame_namer *namer, frame_id id)
{
    struct slice plain = plain_frame_name(namer, id);
    if (plain.size)
        return plain;
    namer->name.size = 0;
    if (id == TRUNCATED_FRAME)
        buffer_add(&namer->name, SLICE("[truncated]"));
    else
        compose_name(namer, store_frame(namer->store, id));
    return buffer_slice(&namer->name);
}

struct slice name_new_frame(struct frame_namer *namer, frame_id id)
{
    RESERVE_ZEROED(namer->names, namer->name_count, (size_t)namer->store->frames.count);
    struct slice name = passing_frame_name(namer, id);
    struct slice symbol = store_string(namer->store, store_frame(namer->store, id)->symbol);
    namer->names[id] = slice_equals(name, symbol) ? symbol : arena_copy(&namer->memory, name);
    return namer->names[id];
}

struct stack shown_frames(struct frame_namer *namer, stack_id id)
{
    struct stored_stack stored = store_stack(namer->store, id);
    RESERVE(namer->shown, namer->shown_capacity, stored.depth + 1);
    struct stack stack = join_stack_parts(stored, namer->shown);
    if (!namer->naming.hide_inlined)
        return stack;

    size_t depth = 0;
    for (size_t i = 0; i < stack.depth; i++)
        if (!frame_is_inlined_into_next(namer->store, stack, i))
            namer->shown[depth++] = stack.frames[i];
    return (struct stack){namer->shown, depth};
}

frame_id frame_of_shown_name(struct store *store, struct slice name, uint32_t flags)
{
    if (slice_is(name, "[truncated]"))
        return TRUNCATED_FRAME;
    struct frame frame = {.flags = FRAME_IS_NAMED | flags};
    bool is_placeholder = name.size > 2 && slice_starts(name, "[") &&
                          slice_find_char(name, ']') == slice_end(name) - 1 &&
                          !slice_find_char(name, '/');
    if (!is_placeholder)
        frame.symbol = store_add_string(store, name);
    else if (!slice_is(name, "[unknown]"))
        frame.binary = store_add_string(store, slice_between(name.data + 1, slice_end(name) - 1));
    return store_add_frame(store, frame);
}
