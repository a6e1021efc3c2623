#include "record/perf/ring.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "util/memory.h"

int open_perf_event(struct perf_event_attr attr, int tid, int cpu)
{
    /* perf's own clock may differ between processors. */
    attr.size = sizeof attr;
    attr.use_clockid = 1;
    attr.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &attr, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

bool ring_open(struct ring *ring, int cpu, size_t size, uint32_t wake_bytes)
{
    /* It belongs to an idle event of this thread, since one of a thread that has ended hangs up. */
    struct perf_event_attr owner = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .watermark = 1,
                                    .wakeup_watermark = wake_bytes};
    int fd = open_perf_event(owner, 0, cpu);
    if (fd < 0)
        return false;
    char *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED) {
        int cause = errno;
        close(fd);
        errno = cause;
        return false;
    }
    *ring = (struct ring){
        .fd = fd,
        .cpu = cpu,
        .control = (void *)memory,
        .records = {.data = memory + page_size(), .size = size, .users = 1},
        .spare = {.data = must_malloc(UINT16_MAX), .users = 1},
    };
    return true;
}

void ring_close(struct ring *ring)
{
    munmap(ring->control, page_size() + ring->records.size);
    close(ring->fd);
    free(ring->spare.data);
}

struct ring_record ring_peek(struct ring *ring)
{
    struct ring_record peeked = {.block = &ring->records,
                                 .start = (size_t)ring->position & (ring->records.size - 1)};
    struct slice rest = slice_after(block_bytes(&ring->records), peeked.start);
    if (record_parse(rest, &peeked.record))
        return peeked;

    /* Records are aligned, so the header is never split. */
    ring->spare.size = peeked.record.size;
    memcpy(ring->spare.data, rest.data, rest.size);
    memcpy(ring->spare.data + rest.size, ring->records.data, ring->spare.size - rest.size);
    peeked = (struct ring_record){.block = &ring->spare};
    record_parse(block_bytes(&ring->spare), &peeked.record);
    return peeked;
}
