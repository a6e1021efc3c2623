/*
 * A syscall's first line, apart from its digits. perf pads them, so a thread's next such line
 * mostly has its time and its arguments in the same columns, and only those need reading.
 */
#ifndef INPUT_TEXT_LINE_SHAPE_H
#define INPUT_TEXT_LINE_SHAPE_H

#include "input/text/batch.h"

enum {
    LARGEST_SHAPE = 256
};

/* Up to eight digits, at the end of the eight bytes that start at `window`. */
struct digit_run {
    uint64_t mask;   /* Of those bytes, in the order of memory. */
    uint64_t learnt; /* What they were in the line that the shape is from. */
    uint32_t window;
    uint16_t arg;   /* The argument that they belong to, */
    uint16_t shift; /* and the bits below them. */
};

/* A zeroed one fits no line. */
struct line_shape {
    size_t size; /* With the LF. */
    char text[LARGEST_SHAPE];
    char fixed[LARGEST_SHAPE]; /* 0xff where a line must have that text. */
    struct digit_run decimals; /* The last of the time's. */
    uint64_t time_base, time_scale;
    struct digit_run runs[2 * SYSCALL_MAX_ARGS];
    size_t run_count;
    size_t payload_start;
    bool is_exit;
    bool expects_frames;
    struct item item; /* Of the line that it was learnt from. */
    unsigned misses;  /* In a row. */
};

/* The numbers of a line that fits. */
struct shaped_line {
    const char *start;
    uint64_t time;
    uint64_t args[SYSCALL_MAX_ARGS];
};

/*
 * Offers a line that was read into `item`, and that a LF and a tab follow. Its payload is plain, as
 * decode_syscall_args says, and `time` is the part of it that gave the time.
 */
void line_shape_learn(struct line_shape *shape, struct slice line, struct slice time,
                      const struct item *item, bool expects_frames);

/* Whether `text` starts with a line of that shape, and then a tab. */
bool line_shape_read(struct line_shape *shape, struct slice text, struct shaped_line *line);

/* Fills all of a sample's item but its stack. */
static inline void line_shape_fill(const struct line_shape *shape, const struct shaped_line *line,
                                   struct item *item)
{
    *item = shape->item;
    struct sample *sample = &item->sample.values;
    sample->origin.time = line->time;
    sample->payload.bytes.data = line->start + shape->payload_start;
    for (size_t i = 0; i < SYSCALL_MAX_ARGS; i++)
        sample->args[i] = line->args[i];
    item->sample.comm_start_lines.data = line->start;
}

#endif
