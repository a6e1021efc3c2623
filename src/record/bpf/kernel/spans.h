/*
 * Reads many small objects of a process with few copies, since a copy costs about the same for a
 * word as for a page. The first object on a page brings along all of it that the last walk wanted.
 * Only that range is remembered: no byte outlasts its walk.
 */
#ifndef RECORD_BPF_KERNEL_SPANS_H
#define RECORD_BPF_KERNEL_SPANS_H

#include "record/bpf/kernel/types.h"
#include "record/bpf/protocol.h"

enum {
    SPAN_PAIRS = 256,
    SPAN_OVERHANG = 320, /* How far an object may reach into the next page. */
    LARGEST_SPAN = STACK_PAGE_SIZE + SPAN_OVERHANG,
    SMALLEST_SPAN = 128,
    SPAN_BYTES = 32 << 10,
};

/* Offsets are from the start of the page. */
struct span {
    uint64_t page;
    uint64_t round; /* In which it was copied, */
    uint16_t at;    /* to this place in `bytes`. */
    uint16_t start, end;
    uint16_t wanted_start, wanted_end;
};

struct spans {
    uint64_t round;
    uint64_t used;
    struct span pairs[SPAN_PAIRS][2];
    _Alignas(8) char bytes[SPAN_BYTES + LARGEST_SPAN];
};

/* Call it before each walk. */
static __always_inline void forget_spans(struct spans *spans)
{
    spans->round++;
    spans->used = 0;
}

static __always_inline struct span *pair_of(struct spans *spans, uint64_t page)
{
    return spans->pairs[opaque(mix(0, page) >> 32) % SPAN_PAIRS];
}

static __always_inline void want(struct span *span, uint64_t start, uint64_t end)
{
    span->wanted_start = start < span->wanted_start ? (uint16_t)start : span->wanted_start;
    span->wanted_end = end > span->wanted_end ? (uint16_t)end : span->wanted_end;
}

static __always_inline bool copy_wanted(struct spans *spans, struct span *span)
{
    uint64_t start = span->wanted_start & ~(uint64_t)7;
    uint64_t end = span->wanted_end;
    if (end < start + SMALLEST_SPAN && start + SMALLEST_SPAN <= STACK_PAGE_SIZE)
        end = start + SMALLEST_SPAN;
    uint64_t at = opaque(spans->used) % SPAN_BYTES;
    uint64_t size = opaque(end - start);
    span->round = 0;
    if (size > LARGEST_SPAN ||
        bpf_probe_read_user(spans->bytes + at, (uint32_t)size, as_pointer(span->page + start)))
        return false;
    span->round = spans->round;
    span->at = (uint16_t)at;
    span->start = (uint16_t)start;
    span->end = (uint16_t)end;
    spans->used += (size + 7) & ~(uint64_t)7;
    return true;
}

/* Returns the place of the object in `bytes`, or -1. */
GLOBAL int copy_span(struct spans *spans, uint64_t address, uint32_t size)
{
    if (!spans)
        return -1;
    uint64_t start = address % STACK_PAGE_SIZE;
    uint64_t page = address - start;
    struct span *span = pair_of(spans, page);
    if (span[0].page != page && (span[1].page == page || span[1].round < span[0].round))
        span++;
    bool is_first_in_walk = span->round != spans->round;
    if (spans->used > SPAN_BYTES - LARGEST_SPAN)
        forget_spans(spans);
    want(span, start, start + size);
    /* This fails too if the next page is gone, which an object of the last walk reached into. */
    bool is_copied = span->page == page && copy_wanted(spans, span);
    if (!is_copied || is_first_in_walk) {
        span->page = page;
        span->wanted_start = (uint16_t)start;
        span->wanted_end = (uint16_t)(start + size);
    }
    return is_copied || copy_wanted(spans, span) ? (int)(span->at + start - span->start) : -1;
}

/*
 * NULL if it cannot be read. It holds until the next call. A return costs as much as all of this
 * where the kernel guards against speculation, so it is inline.
 */
static __always_inline const char *view_in_spans(struct spans *spans, uint64_t address,
                                                 uint32_t size)
{
    uint64_t start = address % STACK_PAGE_SIZE;
    struct span *span = pair_of(spans, address - start);
    span += span->page != address - start;
    uint64_t at = span->at + start - span->start;
    if (span->page == address - start && span->round == spans->round && start >= span->start &&
        start + size <= span->end)
        want(span, start, start + size);
    else
        at = (uint32_t)copy_span(spans, address, size);
    return at < SPAN_BYTES ? spans->bytes + opaque(at) % SPAN_BYTES : NULL;
}

#endif
