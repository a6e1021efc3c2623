/*
 * Reads the text of `perf script`. header.h, payload.h and frame_line.h give its forms.
 *
 * Real recordings repeat a few stacks, so frames are rarely parsed. A sample's block of frame lines
 * is first compared with those that followed the previous block before, and failing that is hashed.
 * Only a new block is read line by line, and only a new line is parsed.
 */
#ifndef INPUT_TEXT_TEXT_H
#define INPUT_TEXT_TEXT_H

#include "input/reading.h"
#include "input/stream.h"

/* Fails if the text has no sample at all. It must have been through plain_text_wrap. */
bool text_read(struct stream *stream, const struct reading *reading, struct error *error);

#endif
