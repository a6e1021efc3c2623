/* A thread's Python frames and their texts, as a recorder takes them. Shared with eBPF. */
#ifndef RUNTIME_PYTHON_ENTRY_H
#define RUNTIME_PYTHON_ENTRY_H

#include "runtime/python/layout.h"

enum {
    MAX_PYTHON_ENTRIES = 4096,
    MAX_TEXT_SIZE = 32 << 10, /* With the object's header. More of a line table is left unread. */
    OBJECT_ROOM = 264,        /* A word at any of a layout's offsets fits. */
};

/*
 * Entries go from the leaf outwards. Each run of frames that one native frame evaluates is followed
 * by an entry whose `code` is 0.
 */
struct python_entry {
    uint64_t code; /* A key. Code objects with equal keys have equal texts and first lines. */
    /*
     * Of a frame, its offset in the bytecode. At the end of a run, the height of a place inside the
     * native frame, as in struct placed_frame; or 0 if the version has none.
     */
    uint64_t place;
};

static inline uint64_t word_of_object(const char *object, uint8_t offset)
{
    return *(const uint64_t *)(const void *)(object + offset);
}

static inline int32_t int_of_object(const char *object, uint8_t offset)
{
    return *(const int32_t *)(const void *)(object + offset);
}

/* Where a string or a bytes object has its contents, counted from its own start. */
struct text_extent {
    uint32_t start;
    uint32_t end; /* 0 if it is of no known form. */
    uint32_t width;
};

/*
 * `object` is aligned, and has at least the `ascii_data` bytes of a string's header.
 * In eBPF, only a function that is inlined can return a struct.
 */
static inline __attribute__((always_inline)) struct text_extent
extent_of_text(const struct python_layout *layout, const char *object, uint32_t text)
{
    enum {
        WIDTH = 7,
        IS_COMPACT = 8,
        IS_ASCII = 16,
    };
    struct text_extent extent = {layout->object.state, 0, 1};
    if (text != CODE_LINES) {
        uint32_t state =
            (uint32_t)int_of_object(object, layout->object.state) >> layout->object.width_bit;
        extent.start = state & IS_ASCII ? layout->object.ascii_data : layout->object.wide_data;
        extent.width = state & WIDTH;
        if (!(state & IS_COMPACT) || !extent.width || extent.width & (extent.width - 1))
            return extent;
    }
    uint64_t end = extent.start + word_of_object(object, layout->object.length) * extent.width;
    extent.end = end > MAX_TEXT_SIZE || end < extent.start ? MAX_TEXT_SIZE : (uint32_t)end;
    return extent;
}

/* The least that every such object has. */
static inline uint32_t size_of_text_header(const struct python_layout *layout, uint32_t text)
{
    return text == CODE_LINES ? layout->object.state : layout->object.ascii_data;
}

static inline uint64_t add_to_key(uint64_t key, uint64_t word)
{
    key = (key ^ word) * 0x9e3779b97f4a7c15;
    return key ^ key >> 29;
}

#endif
