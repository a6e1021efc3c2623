/* Turns "root;...;leaf" into a stack. Sorted lines are quickest, since they share their starts. */
#ifndef INPUT_FOLDED_STACK_H
#define INPUT_FOLDED_STACK_H

#include "model/store.h"
#include "util/buffer.h"

struct stack_parser {
    struct store *store;
    bool has_layers;     /* Frames have the marks of docs/baseline.md. */
    struct table frames; /* A part -> frame_id */

    /* The last text; and for each of its parts, root first, where it ends and its frame. */
    struct buffer text;
    size_t *ends;
    frame_id *path;
    size_t depth;
    frame_id *leaf_first;
};

void stack_parser_init(struct stack_parser *parser, struct store *store, bool has_layers);
void stack_parser_deinit(struct stack_parser *parser);

stack_id parse_folded_stack(struct stack_parser *parser, struct slice text);

#endif
