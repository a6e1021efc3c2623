#include "record/perf/rings.h"

#include <errno.h>
#include <stdlib.h>

#include "record/perf/refusal.h"
#include "record/recorder.h"
#include "util/file.h"
#include "util/number.h"

#define ONLINE_CPUS "/sys/devices/system/cpu/online"

enum {
    BEST_RING_SIZE = 16 << 20,
    SIZE_OF_ALL_RINGS = 256 << 20,
    TASK_RING_SIZE = 256 << 10,
    SMALL_RING_SIZE = 2 << 20,
    MAX_CPUS = 8192,
};

/* From a list such as "0-3,8". Returns how many. */
static size_t list_online_cpus(int cpus[MAX_CPUS])
{
    struct buffer text = {0};
    read_regular_file(ONLINE_CPUS, MAX_CPUS * sizeof "8192,", &text);
    size_t count = 0;
    uint64_t first;
    for (struct slice rest = buffer_slice(&text); take_decimal(&rest, &first);
         slice_drop_prefix(&rest, ",")) {
        uint64_t last = first;
        if (slice_drop_prefix(&rest, "-"))
            take_decimal(&rest, &last);
        for (; first <= last && count < MAX_CPUS; first++)
            cpus[count++] = (int)first;
    }
    buffer_deinit(&text);
    return count;
}

void rings_close(struct rings *rings)
{
    for (size_t i = 0; i < rings->count; i++)
        ring_close(&rings->all[i]);
    free(rings->all);
    *rings = (struct rings){0};
}

/* Returns 0 or an errno. */
static int open_all(struct rings *rings, const int *cpus, size_t cpu_count, size_t size)
{
    /* Each wake costs the program as much as a few calls do. */
    uint32_t wake_bytes = (uint32_t)(size / (size <= SMALL_RING_SIZE ? 8 : 4));
    *rings =
        (struct rings){must_calloc(cpu_count * RINGS_PER_CPU, sizeof *rings->all), 0, cpu_count};
    for (; rings->count < cpu_count * RINGS_PER_CPU; rings->count++) {
        struct ring *ring = &rings->all[rings->count];
        int cpu = cpus[rings->count / RINGS_PER_CPU];
        bool ok = rings->count % RINGS_PER_CPU == RING_OF_CALLS
                      ? ring_open(ring, cpu, size, wake_bytes)
                      : ring_open(ring, cpu, size < SMALL_RING_SIZE ? size / 4 : TASK_RING_SIZE, 1);
        if (!ok) {
            int cause = errno;
            rings_close(rings);
            return cause;
        }
    }
    return 0;
}

bool rings_open(struct rings *rings, size_t size, struct error *error)
{
    int cpus[MAX_CPUS];
    size_t cpu_count = list_online_cpus(cpus);
    if (cpu_count == 0)
        return fail(error, "cannot read " ONLINE_CPUS "; is /sys mounted?");

    size_t chosen = MIN_RING_SIZE;
    while (size ? chosen < size
                : chosen < BEST_RING_SIZE && 2 * chosen * cpu_count <= SIZE_OF_ALL_RINGS)
        chosen *= 2;
    int cause;
    while ((cause = open_all(rings, cpus, cpu_count, chosen)) && !size && chosen > MIN_RING_SIZE)
        chosen /= 2;
    if (cause != EPERM && cause != ENOMEM)
        return cause == 0 || explain_perf_refusal(cause, error);
    return fail(
        error,
        "cannot lock a buffer of %zu KiB for each of %zu processors: %s; raise `ulimit -l`%s",
        chosen >> 10, cpu_count, strerror(cause),
        chosen > MIN_RING_SIZE ? ", or lower --buffer-size" : "");
}
