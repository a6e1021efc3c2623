/* The lines of a call stack: "ADDRESS symbol+0xOFFSET (binary)", and what may follow each. */
#ifndef INPUT_TEXT_FRAME_LINE_H
#define INPUT_TEXT_FRAME_LINE_H

#include <stdint.h>

#include "util/slice.h"

/* The slices point into the line, and are empty for what is absent or unknown. */
struct frame_line {
    uint64_t address;
    uint64_t offset;
    struct slice symbol;
    struct slice binary;
    bool has_offset;
    bool is_inlined;
};

/* Reads a line that is known to be a frame, or the tail of a one-line sample. */
struct frame_line frame_line_parse(struct slice line);

/* Both that and is_frame_line, for a line with a tab and perf's own padding. False for any other.
 */
bool parse_usual_frame_line(struct slice line, struct frame_line *frame);

/* Whether a line is a frame, and neither a header nor prose that starts with "add" or "face". */
bool is_frame_line(struct slice line);

/* The frame at the end of a one-line sample, found by its column. Empty if there is none. */
struct slice frame_tail_of(struct slice text);

/* From -F+srcline: "  file.c:12", or "  lib.so[1a2b]" if there is no line. */
bool is_source_line(struct slice line);

/* The "file.c:12" of a source line; empty if it names no line. */
struct slice source_line_parse(struct slice line, bool *is_inlined);

/* Registers, source code, metrics or branches. They end a sample, and are not used. */
bool is_sample_extra(struct slice line);

#endif
