/* One of the kernel's ring buffers, for one processor. */
#ifndef RECORD_PERF_RING_H
#define RECORD_PERF_RING_H

#include "input/perfdata/blocks.h"
#include "input/perfdata/format.h"

struct ring {
    int fd; /* Readable each time the kernel has written `wake_bytes` more. */
    int cpu;
    struct perf_event_mmap_page *control;
    struct block records;
    struct block spare; /* For the record that wraps around the end. */

    /* These count bytes from the start of the recording. */
    uint64_t position; /* Of the next record to be read. */
    uint64_t full_at;  /* Where the kernel last ran out of room. */
};

/* `size` is a power of two. Returns false with errno set; EPERM is for too much locked memory. */
bool ring_open(struct ring *ring, int cpu, size_t size, uint32_t wake_bytes);
void ring_close(struct ring *ring);

/* The position up to which records are whole. */
static inline uint64_t ring_head(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

/* The position up to which the reader has dealt with them. Any thread may ask. */
static inline uint64_t ring_tail(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
}

/* The bytes that the kernel may not reuse yet. */
static inline uint64_t ring_fill(const struct ring *ring)
{
    uint64_t tail = ring_tail(ring);
    return ring_head(ring) - tail;
}

struct ring_record {
    struct record record;
    struct block *block;
    size_t start;
};

/* The record at `position`, which must be before the head. Valid until ring_release. */
struct ring_record ring_peek(struct ring *ring);

/* Gives all before `position` back to the kernel. */
static inline void ring_release(struct ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->position, __ATOMIC_RELEASE);
}

/* Opens an event on the clock that all rings use. Returns -1 with errno set. */
int open_perf_event(struct perf_event_attr attr, int tid, int cpu);

#endif
