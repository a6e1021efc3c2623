/* The part of the parser that reads the lines after a sample's header. */
#ifndef INPUT_TEXT_STACK_BLOCK_H
#define INPUT_TEXT_STACK_BLOCK_H

#include "input/text/parser.h"

/* Far more than the deepest stack that is allowed takes in practice. */
enum {
    MAX_STACK_TEXT_SIZE = 32 << 20
};

/*
 * Takes the rest of a sample, and gives its id in the cache's `stacks`. `tail` is the frame on
 * the header's own line, if there is one. `expects_frames` says that a blank line should end the
 * sample. Problems go into the batch. Returns false if the sample is refused for its size.
 */
bool read_stack_block(struct text_parser *parser, struct text_cursor *cursor, struct slice tail,
                      bool expects_frames, uint32_t *stack);

#endif
