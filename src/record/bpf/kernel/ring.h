/* The one way out of the kernel. It slows the program down rather than lose what it has to send. */
#ifndef RECORD_BPF_KERNEL_RING_H
#define RECORD_BPF_KERNEL_RING_H

#include "record/bpf/kernel/types.h"
#include "record/bpf/protocol.h"

/* Nanoseconds. */
enum {
    LONGEST_PAUSE = 250000,     /* Nothing else runs on this processor meanwhile. */
    LONGEST_STALL = 2000000000, /* A reader that is stuck for longer is not waited for. */
    MAX_SPINS = 1 << 20,
};

enum {
    CALLS_BETWEEN_LOOKS = 16
};

#define ARRAY(value_type, count, flags)   \
    struct {                              \
        __uint(type, BPF_MAP_TYPE_ARRAY); \
        __uint(map_flags, flags);         \
        __uint(max_entries, count);       \
        __type(key, uint32_t);            \
        __type(value, value_type);        \
    }

/* The reader sets the sizes that are 0 here. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");
ARRAY(struct control, 1, BPF_F_MMAPABLE) controls SEC(".maps");
ARRAY(struct cpu_tally, 0, BPF_F_MMAPABLE) tallies SEC(".maps");

static __always_inline void *element(void *array, uint32_t index)
{
    return bpf_map_lookup_elem(array, &index);
}

static __always_inline struct control *the_control(void)
{
    return element(&controls, 0);
}

static __always_inline struct cpu_tally *own_tally(void)
{
    return element(&tallies, bpf_get_smp_processor_id());
}

static __always_inline struct record_head head_of(enum record_kind kind, int32_t tid)
{
    return (struct record_head){(uint8_t)kind, 0, (uint16_t)bpf_get_smp_processor_id(), tid};
}

static __always_inline uint64_t unread_bytes(void)
{
    return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA);
}

/* A wake-up costs as much as several calls, so the reader mostly comes by its own clock. */
static __always_inline uint64_t wake_flag(struct control *control, bool is_urgent)
{
    if (!is_urgent || !control->is_reader_asleep)
        return BPF_RB_NO_WAKEUP;
    control->is_reader_asleep = false;
    return BPF_RB_FORCE_WAKEUP;
}

struct pause {
    uint64_t deadline;
    uint64_t position;
};

static long spin(uint32_t round, const struct pause *pause)
{
    (void)round;
    return bpf_ringbuf_query(&ring, BPF_RB_CONS_POS) >= pause->position ||
           bpf_ktime_get_ns() >= pause->deadline;
}

/* Pauses once, unless the reader has come to this position. Returns whether it has. */
GLOBAL int await_reader(uint64_t position)
{
    const struct control *control = the_control();
    struct cpu_tally *tally = own_tally();
    uint64_t reached = bpf_ringbuf_query(&ring, BPF_RB_CONS_POS);
    if (!control || !tally || !control->may_throttle || reached >= position)
        return true;
    uint64_t now = bpf_ktime_get_ns();
    if (reached != tally->stuck_position || !tally->stuck_since) {
        tally->stuck_position = reached;
        tally->stuck_since = now;
    }
    if (now - tally->stuck_since < LONGEST_STALL)
        bpf_loop(MAX_SPINS, spin, &(struct pause){now + LONGEST_PAUSE, position}, 0);
    return false;
}

enum room {
    NO_ROOM, /* Only the last eighth is free, which is kept for the side band. */
    LITTLE_ROOM,
    MUCH_ROOM,
};

/* Call it before sending a call or a page. It pauses while the ring is over half full. */
static __always_inline enum room make_room(const struct control *control)
{
    uint64_t unread = unread_bytes();
    if (unread <= control->ring_size / 2)
        return unread <= control->ring_size / 4 ? MUCH_ROOM : LITTLE_ROOM;
    await_reader(bpf_ringbuf_query(&ring, BPF_RB_PROD_POS) - control->ring_size / 2);
    return unread_bytes() < (uint64_t)control->ring_size / 8 * 7 ? LITTLE_ROOM : NO_ROOM;
}

/* As make_room, but while there is much, it does not look each time: calls are small. */
static __always_inline enum room make_room_for_call(const struct control *control)
{
    struct cpu_tally *tally = own_tally();
    if (!tally || tally->calls < tally->next_look)
        return MUCH_ROOM;
    enum room room = make_room(control);
    tally->next_look = room == MUCH_ROOM ? tally->calls + CALLS_BETWEEN_LOOKS : 0;
    return room;
}

static __always_inline bool send(void *record, uint64_t size)
{
    return bpf_ringbuf_output(&ring, record, size, BPF_RB_NO_WAKEUP) == 0;
}

/* For what the reader must act on soon. */
static __always_inline bool send_now(void *record, uint64_t size)
{
    struct control *control = the_control();
    return control && bpf_ringbuf_output(&ring, record, size, wake_flag(control, true)) == 0;
}

static __always_inline void count_lost_side_band(void)
{
    struct cpu_tally *tally = own_tally();
    if (tally)
        __sync_fetch_and_add(&tally->lost_side_band, 1);
}

#endif
