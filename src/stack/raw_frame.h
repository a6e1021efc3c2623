/* Frames as a recorder finds them. They are named later, on a thread that may take its time. */
#ifndef STACK_RAW_FRAME_H
#define STACK_RAW_FRAME_H

#include "util/table.h"

enum raw_frame_kind {
    RAW_TRUNCATION, /* It stands for the callers that could not be seen. */
    RAW_ADDRESS,    /* `position` is an address at which nothing is mapped. */
    RAW_IN_BINARY,  /* `position` is in the binary that has the number `owner`. */
    RAW_LABEL,      /* It stands for a stack that does not exist. `owner` is the id of its name. */
    RAW_SCRIPT,     /* Of Python or Java: see raw_script_frame. */
};

struct raw_frame {
    enum raw_frame_kind kind;
    uint32_t owner;
    uint64_t position;
};

/* They are numbered as in a store: frame 0 is the truncation, and stack 0 is empty. */
struct raw_stacks {
    struct table frames; /* struct raw_frame */
    struct table stacks; /* The numbers of its frames, leaf first. */
};

static inline void raw_stacks_init(struct raw_stacks *raw)
{
    table_init(&raw->frames, 0);
    table_init(&raw->stacks, 0);
    table_intern(&raw->frames, KEY_OF((struct raw_frame){.kind = RAW_TRUNCATION}));
    table_intern(&raw->stacks, SLICE(""));
}

/* The strings are ids in the recorder's store. `line` is 0 if it is not known. */
static inline uint32_t raw_script_frame(struct raw_stacks *raw, uint32_t function, uint32_t file,
                                        uint32_t line)
{
    struct raw_frame frame = {RAW_SCRIPT, function, (uint64_t)file << 32 | line};
    return table_intern(&raw->frames, KEY_OF(frame));
}

static inline void raw_stacks_deinit(struct raw_stacks *raw)
{
    table_deinit(&raw->frames);
    table_deinit(&raw->stacks);
}

#endif
