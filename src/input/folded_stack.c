#include "input/folded_stack.h"

#include <stdlib.h>

#include "stack/frame_name.h"

void stack_parser_init(struct stack_parser *parser, struct store *store, bool has_layers)
{
    *parser = (struct stack_parser){
        .store = store,
        .has_layers = has_layers,
        .ends = must_calloc(MAX_STACK_DEPTH, sizeof *parser->ends),
        .path = must_calloc(MAX_STACK_DEPTH, sizeof *parser->path),
        .leaf_first = must_calloc(MAX_STACK_DEPTH, sizeof *parser->leaf_first),
    };
    table_init(&parser->frames, sizeof(frame_id));
}

void stack_parser_deinit(struct stack_parser *parser)
{
    table_deinit(&parser->frames);
    buffer_deinit(&parser->text);
    free(parser->ends);
    free(parser->path);
    free(parser->leaf_first);
}

static frame_id frame_of_part(struct stack_parser *parser, struct slice part)
{
    uint32_t flags = 0;
    if (parser->has_layers)
        flags = slice_drop_suffix(&part, "_[s]")   ? FRAME_OF_SYSTEM
                : slice_drop_suffix(&part, "_[r]") ? FRAME_OF_RUNTIME
                : slice_drop_suffix(&part, "_[l]") ? FRAME_OF_LIBRARY
                                                   : FRAME_OF_APPLICATION;
    if (parser->has_layers && slice_drop_suffix(&part, "_[m]"))
        flags |= FRAME_JIT | FRAME_SCRIPT;
    if (slice_drop_suffix(&part, "_[k]"))
        flags = FRAME_KERNEL;
    if (slice_drop_suffix(&part, "_[j]"))
        flags |= FRAME_JIT;
    const char *joint = flags & FRAME_SCRIPT ? slice_find_last(part, " (") : NULL;
    if (!joint || joint == part.data || !slice_ends(part, ")"))
        return frame_of_shown_name(parser->store, part, flags);
    struct frame frame = {.flags = flags | FRAME_IS_NAMED};
    frame.symbol = store_add_string(parser->store, slice_between(part.data, joint));
    frame.binary =
        store_add_string(parser->store, slice_between(joint + strlen(" ("), slice_end(part) - 1));
    return store_add_frame(parser->store, frame);
}

/* Appends the next few parts of `text` to the path. */
static void add_parts(struct stack_parser *parser, struct slice text, size_t start)
{
    struct slice parts[TABLE_BATCH_SIZE];
    size_t count = 0;
    do {
        struct slice rest = slice_after(text, start);
        const char *joint = slice_find_char(rest, ';');
        parts[count] = joint ? slice_between(rest.data, joint) : rest;
        start += parts[count].size;
        parser->ends[parser->depth + count++] = start++;
    } while (count < TABLE_BATCH_SIZE && start < text.size);

    uint32_t known = parser->frames.count;
    uint32_t ids[TABLE_BATCH_SIZE];
    table_intern_batch(&parser->frames, parts, count, ids);
    for (size_t i = 0; i < count; i++) {
        frame_id *frame = table_value(&parser->frames, ids[i]);
        if (ids[i] >= known)
            *frame = frame_of_part(parser, parts[i]);
        parser->path[parser->depth++] = *frame;
    }
}

/* How many parts `text` starts with as the last did. */
static size_t shared_parts(const struct stack_parser *parser, struct slice text)
{
    size_t count = 0;
    for (size_t start = 0; count < parser->depth; start = parser->ends[count++] + 1) {
        size_t end = parser->ends[count];
        if (end >= text.size || text.data[end] != ';' ||
            memcmp(text.data + start, parser->text.data + start, end - start) != 0)
            break;
    }
    return count;
}

stack_id parse_folded_stack(struct stack_parser *parser, struct slice text)
{
    size_t parts = 1;
    for (size_t i = 0; text.size >= MAX_STACK_DEPTH && i < text.size; i++)
        parts += text.data[i] == ';';
    bool is_too_deep = parts > MAX_STACK_DEPTH;
    for (; parts > MAX_STACK_DEPTH; parts--)
        slice_split(&text, ";");

    parser->depth = shared_parts(parser, text);
    for (size_t start;
         (start = parser->depth ? parser->ends[parser->depth - 1] + 1 : 0) < text.size;)
        add_parts(parser, text, start);
    size_t depth = parser->depth;
    buffer_set(&parser->text, text);

    for (size_t i = 0; i < depth; i++)
        parser->leaf_first[i] = parser->path[depth - 1 - i];
    if (is_too_deep && depth)
        parser->leaf_first[depth - 1] = TRUNCATED_FRAME;
    return store_add_stack(parser->store, (struct stack){parser->leaf_first, depth});
}
