/* Shortens the names of a table's rows, so that those that differ still look different. */
#ifndef OUTPUT_REPORT_SHORTENING_H
#define OUTPUT_REPORT_SHORTENING_H

#include "util/buffer.h"

/* Makes each harmless, and at most `width` wide, unless only the whole can tell it from another. */
void shorten_apart(struct buffer *names, size_t count, size_t width);

/* Frees an array of them. */
void free_names(struct buffer *names, size_t count);

#endif
