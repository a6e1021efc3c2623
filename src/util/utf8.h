/* Makes untrusted names fit for formats that need UTF-8, and for terminals. */
#ifndef UTIL_UTF8_H
#define UTIL_UTF8_H

#include "util/buffer.h"

/* Appends `text` with U+FFFD for each NUL and each byte that is not part of a valid character. */
void add_valid_utf8(struct buffer *out, struct slice text);

void add_code_point(struct buffer *out, uint32_t code);

/* Appends `text` with an escape, as in \x1b, for each invalid byte and each control character. */
void add_harmless(struct buffer *out, struct slice text);

/* The columns that valid text takes on a terminal. It may err on the wide side. */
size_t text_width(struct slice text);

/* Appends valid text. If it is wider than `width`, "..." stands for its middle. */
void add_fitted(struct buffer *out, struct slice text, size_t width);

/* As add_fitted, but ".." stands for the end of the text. */
void add_clipped(struct buffer *out, struct slice text, size_t width);

#endif
