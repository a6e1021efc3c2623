/* Text among the samples that perf script did not write to its standard output. */
#ifndef INPUT_TEXT_NOISE_H
#define INPUT_TEXT_NOISE_H

#include "input/text/cursor.h"
#include "model/health.h"
#include "util/arena.h"

/*
 * With 2>&1, perf's warnings land anywhere, even inside a word. Takes the next line as it was
 * before that: the warnings are passed, and the loss that they report goes into the cursor.
 * A line that had to be joined is allocated in `memory`; its last bytes are still those just
 * before the cursor. Raw buffers of the traced program are not searched.
 */
struct slice take_line_without_warnings(struct text_cursor *cursor, struct arena *memory);

/* Whether take_line_without_warnings might change a line that ends in `text`. */
bool holds_warning(struct slice text);

/* If warnings start within the next `size` bytes, passes them and says how many came before. */
bool pass_warnings_within(struct text_cursor *cursor, size_t size, size_t *before);

/* All zeros unless the line ends in a warning of loss. */
struct reported_loss loss_in_warning(struct slice line);
void add_loss_to_health(struct health *health, struct reported_loss loss);

/* Whether a line that is no sample is a comment, a shell prompt or a Markdown fence. */
bool is_harmless_line(struct slice line);

#endif
