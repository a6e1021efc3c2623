/* What the parser found in one piece of text, in order. Its ids are those of a text_cache. */
#ifndef INPUT_TEXT_BATCH_H
#define INPUT_TEXT_BATCH_H

#include "input/text/cursor.h"
#include "model/sample.h"
#include "util/memory.h"

enum item_kind {
    ITEM_SAMPLE,
    ITEM_DEFERRED_STACK, /* It has the members of a sample. */
    ITEM_SIDE_BAND,
    ITEM_LOSS,
    ITEM_PROBLEM,
    ITEM_OPEN_END,
    ITEM_UNSURE_LEAF,
};

enum problem {
    PROBLEM_UNKNOWN_LINE,
    PROBLEM_BINARY,
    PROBLEM_STRAY_FRAME,
    PROBLEM_BAD_PAYLOAD,
    PROBLEM_LONG_LINE,
    PROBLEM_DEEP_STACK,
    PROBLEM_CUT,
};

struct item {
    enum item_kind kind;
    union {
        struct {
            struct sample values; /* But for type, comm and stack. */
            uint64_t cookie;      /* Of a deferred stack. */
            uint32_t type;
            uint32_t comm;
            uint32_t stack;
            /* For a comm with a line break, its last line. See parser.c. */
            uint32_t comm_end;
            struct slice comm_start_lines;
        } sample;
        struct side_band side_band;
        struct reported_loss loss;
        struct {
            enum problem cause;
            struct slice text; /* Whole lines of the piece. */
        } problem;
    };
};

struct batch {
    struct item *items;
    size_t count;
    size_t capacity;
    size_t line_count; /* In the text that was parsed. */
    struct arena joined_lines;
};

/* Only the kind is set. Valid until the next item is added. */
static inline struct item *batch_add(struct batch *batch, enum item_kind kind)
{
    RESERVE(batch->items, batch->capacity, batch->count + 1);
    struct item *item = &batch->items[batch->count++];
    item->kind = kind;
    return item;
}

static inline void batch_add_problem(struct batch *batch, enum problem cause, struct slice text)
{
    struct item *item = batch_add(batch, ITEM_PROBLEM);
    item->problem.cause = cause;
    item->problem.text = text;
}

#endif
