/* Command lines as text. */
#ifndef UTIL_SHELL_H
#define UTIL_SHELL_H

#include "util/buffer.h"

/* Appends a word to a command line so that a shell would read it back. */
void add_shell_word(struct buffer *line, struct slice word);

#endif
