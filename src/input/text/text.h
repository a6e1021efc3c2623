/* Reads the text of `perf script`. docs/input.md lists its forms. */
#ifndef INPUT_TEXT_TEXT_H
#define INPUT_TEXT_TEXT_H

#include "input/reading.h"
#include "input/stream.h"

/* Fails if the text has no sample at all. It must have been through plain_text_wrap. */
bool text_read(struct stream *stream, const struct reading *reading, struct error *error);

#endif
