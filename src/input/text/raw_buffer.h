/*
 * From Linux 6.19, an older libtraceevent prints the start of what a program wrote after
 * "__buf_val=", with nothing escaped and nothing to mark its end. It can hold line breaks and
 * text shaped like frames or samples. This module finds where it stops.
 */
#ifndef INPUT_TEXT_RAW_BUFFER_H
#define INPUT_TEXT_RAW_BUFFER_H

#include "input/text/cursor.h"
#include "input/text/header.h"

/*
 * Moves the cursor from the start of the buffer to its end. `count` is the size that the program
 * asked to write, or UINT64_MAX. Returns false if the lines that were passed could equally be
 * the first frames of the sample's stack.
 */
bool skip_raw_buffer(struct text_cursor *cursor, uint64_t count, const struct header *header);

#endif
