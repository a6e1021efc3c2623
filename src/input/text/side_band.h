/* The PERF_RECORD_ lines that perf script's --show-*-events options add. */
#ifndef INPUT_TEXT_SIDE_BAND_H
#define INPUT_TEXT_SIDE_BAND_H

#include "input/text/batch.h"

/* `record` is the line from "PERF_RECORD_" on, and the cursor stands after it. */
void read_side_band(struct batch *batch, struct text_cursor *cursor, struct slice record);

#endif
