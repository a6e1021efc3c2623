/* For the formats that hold only valid UTF-8. */
#ifndef UTIL_UTF8_H
#define UTIL_UTF8_H

#include "util/buffer.h"

/* Appends `text` with U+FFFD for each NUL and each byte that is not part of a valid character. */
void add_valid_utf8(struct buffer *out, struct slice text);

#endif
