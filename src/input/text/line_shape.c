#include "input/text/line_shape.h"

#include "input/text/payload.h"
#include "util/number.h"

typedef uint64_t word_pair __attribute__((vector_size(16), aligned(1), may_alias));

enum {
    WINDOW = sizeof(uint64_t)
};

/* With zeros in front, to make eight. */
static inline uint64_t digits_in(const char *line, const struct digit_run *run)
{
    uint64_t bytes;
    memcpy(&bytes, line + run->window, sizeof bytes);
    return (bytes & run->mask) | (UINT64_C(0x3030303030303030) & ~run->mask);
}

/* Lets the last digits before `end` vary. */
static struct digit_run free_digits(struct line_shape *shape, size_t end, size_t count)
{
    count = count < WINDOW ? count : WINDOW;
    memset(shape->fixed + end - count, 0, count);
    struct digit_run run = {.mask = htobe64(UINT64_MAX >> 8 * (WINDOW - count)),
                            .window = (uint32_t)(end - WINDOW)};
    run.learnt = digits_in(shape->text, &run);
    return run;
}

static bool learn_time(struct line_shape *shape, struct slice line, struct slice time)
{
    const char *point = slice_find_char(time, '.');
    size_t count = point ? (size_t)(slice_end(time) - point) - 1 : 0;
    size_t end = (size_t)(slice_end(time) - line.data);
    if (count == 0 || count > 9 || end < WINDOW)
        return false;
    shape->decimals = free_digits(shape, end, count);
    for (shape->time_scale = 1; count < 9; count++)
        shape->time_scale *= 10;
    uint64_t decimals = 0;
    read_eight_digits((const char *)&shape->decimals.learnt, &decimals);
    shape->time_base = shape->item.sample.values.origin.time - decimals * shape->time_scale;
    return true;
}

static void learn_args(struct line_shape *shape, struct slice line, struct slice payload)
{
    shape->run_count = 0;
    for (uint16_t arg = 0; payload.size; arg++) {
        struct slice digits = slice_split(&payload, ",");
        size_t end = (size_t)(slice_end(digits) - line.data);
        size_t count = (size_t)(slice_end(digits) - slice_find_last_char(digits, 'x')) - 1;
        for (size_t below = 0; below < count; below += WINDOW) {
            struct digit_run *run = &shape->runs[shape->run_count++];
            *run = free_digits(shape, end - below, count - below);
            run->arg = arg;
            run->shift = (uint16_t)(4 * below);
        }
    }
}

void line_shape_learn(struct line_shape *shape, struct slice line, struct slice time,
                      const struct item *item, bool expects_frames)
{
    /* Where lines keep changing their shape, learning each would cost more than it saves. */
    shape->misses++;
    if (shape->misses & (shape->misses - 1) || line.size + 2 > LARGEST_SHAPE)
        return;
    const struct sample *sample = &item->sample.values;
    shape->item = *item;
    shape->expects_frames = expects_frames;
    shape->is_exit = sample->payload.bytes.data[0] == '0';
    /* A result may have been widened beyond its digits. */
    if (shape->is_exit)
        take_integer(&(struct slice){sample->payload.bytes.data, sample->payload.bytes.size},
                     &shape->item.sample.values.args[0]);
    shape->payload_start = (size_t)(sample->payload.bytes.data - line.data);
    memcpy(shape->text, line.data, line.size + 2);
    memset(shape->fixed, 0, sizeof shape->fixed);
    memset(shape->fixed, 0xff, line.size + 2);
    shape->size = learn_time(shape, line, time) ? line.size + 1 : 0;
    if (shape->size)
        learn_args(shape, line, sample->payload.bytes);
}

bool line_shape_read(struct line_shape *shape, struct slice text, struct shaped_line *line)
{
    if (!shape->size || text.size < LARGEST_SHAPE)
        return false;
    word_pair misfit = {0};
    for (size_t at = 0; at <= shape->size; at += sizeof misfit)
        misfit |= (*(const word_pair *)(text.data + at) ^ *(const word_pair *)(shape->text + at)) &
                  *(const word_pair *)(shape->fixed + at);
    uint64_t digits = digits_in(text.data, &shape->decimals);
    uint64_t value;
    if (misfit[0] | misfit[1] || !read_eight_digits((const char *)&digits, &value))
        return false;

    line->start = text.data;
    line->time = shape->time_base + value * shape->time_scale;
    memcpy(line->args, shape->item.sample.values.args, sizeof line->args);
    for (const struct digit_run *run = shape->runs; run < shape->runs + shape->run_count; run++) {
        digits = digits_in(text.data, run);
        if (digits == run->learnt)
            continue;
        if (!read_eight_hex_digits((const char *)&digits, &value))
            return false;
        uint64_t *arg = &line->args[run->arg];
        *arg = (*arg & ~((uint64_t)UINT32_MAX << run->shift)) | value << run->shift;
    }
    if (shape->is_exit && shape->item.sample.values.syscall)
        line->args[0] = widened_result(line->args[0]);
    shape->misses = 0;
    return true;
}
