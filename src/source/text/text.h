/* The source for `perf script` text. docs/input.md lists the forms that it reads. */
#ifndef SOURCE_TEXT_TEXT_H
#define SOURCE_TEXT_TEXT_H

#include "source/reading.h"
#include "source/stream.h"

/* Fails if the text has no sample at all. It must have been through plain_text_wrap. */
bool text_read(struct stream *stream, const struct reading *reading, struct error *error);

#endif
