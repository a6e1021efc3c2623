/* Turns a piece of `perf script` text into a batch. One parser serves one thread. */
#ifndef INPUT_TEXT_PARSER_H
#define INPUT_TEXT_PARSER_H

#include "input/text/batch.h"
#include "input/text/header_memo.h"
#include "input/text/line_shape.h"
#include "input/text/scan.h"
#include "input/text/text_cache.h"

struct text_parser {
    const struct scanner *scanner;
    struct text_cache cache;
    struct header_memo memo;
    struct line_shape shapes[HEADER_MEMO_SIZE]; /* By the entry of `memo`. */
    struct batch batch;
    uint32_t *stack_lines; /* Of the sample being read. */
    size_t stack_line_capacity;
};

void text_parser_init(struct text_parser *parser);
void text_parser_deinit(struct text_parser *parser);

/*
 * Replaces the batch with the records that start in the first `limit` bytes of `text`, which must
 * start with a record. Returns where the next one starts: before `limit` if that record needs
 * more text, which cannot be when `ends_input` is set. The batch borrows from `text`.
 *
 * What a record means depends on its own bytes and those after it, never on those before.
 */
size_t text_parse(struct text_parser *parser, struct slice text, size_t limit, bool ends_input);

#endif
