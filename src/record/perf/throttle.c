#include "record/perf/throttle.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "record/perf/new_binaries.h"
#include "util/clock.h"
#include "util/memory.h"

/* If the reader is stuck for longer, losing events is better than freezing the machine. */
#define LONGEST_HOLD (500 * MILLISECOND)

/* The lowest there are, so that any other real-time work comes first. */
enum priority {
    PRIORITY_NORMAL,
    PRIORITY_OF_GUARDS,
    PRIORITY_OF_HELPER,
    PRIORITY_OF_READER,
};

enum {
    GUARD_STACK_SIZE = 256 << 10
};

struct guard {
    const struct throttle *throttle;
    const struct ring *ring;
    const struct ring *tasks;
    struct new_binaries binaries;
    pthread_t thread;
};

static bool set_priority(pthread_t thread, enum priority priority)
{
    int policy = priority == PRIORITY_NORMAL ? SCHED_OTHER : SCHED_FIFO;
    return pthread_setschedparam(thread, policy,
                                 &(struct sched_param){.sched_priority = (int)priority}) == 0;
}

static bool take_processor(int cpu)
{
    cpu_set_t *only = CPU_ALLOC((size_t)cpu + 1);
    if (!only)
        out_of_memory();
    size_t size = CPU_ALLOC_SIZE((size_t)cpu + 1);
    CPU_ZERO_S(size, only);
    CPU_SET_S((size_t)cpu, size, only);
    bool is_pinned = sched_setaffinity(0, size, only) == 0;
    CPU_FREE(only);
    return is_pinned;
}

static bool is_half_full(const struct ring *ring)
{
    return ring_fill(ring) > ring->records.size / 2;
}

static bool is_reader_behind(const struct guard *guard)
{
    return is_half_full(guard->ring) || ring_tail(guard->tasks) < guard->binaries.end_of_last;
}

/* Returns false if the reader never came. */
static bool hold_processor(const struct guard *guard)
{
    uint64_t deadline = monotonic_time() + LONGEST_HOLD;
    bool has_raised_helper = false;
    while (is_reader_behind(guard) && monotonic_time() < deadline) {
        /* Raising it takes a lock, and a guard that waits for that lets the program run. */
        if (!is_half_full(guard->ring))
            continue;
        /* The helper must not be held as well. Another guard may lower it again at any time. */
        set_priority(guard->throttle->helper, PRIORITY_OF_HELPER);
        has_raised_helper = true;
    }
    if (has_raised_helper)
        set_priority(guard->throttle->helper, PRIORITY_NORMAL);
    return !is_reader_behind(guard);
}

static void *keep_guard(void *context)
{
    struct guard *guard = context;
    const struct throttle *throttle = guard->throttle;
    bool can_hold = throttle->is_real_time && set_priority(pthread_self(), PRIORITY_OF_GUARDS) &&
                    take_processor(guard->ring->cpu);
    bool has_given_up = false;
    struct pollfd waited[] = {{throttle->stop_fd, POLLIN, 0},
                              {guard->ring->fd, POLLIN, 0},
                              {guard->tasks->fd, POLLIN, 0}};
    while (!waited[0].revents) {
        poll(waited, COUNT_OF(waited), -1);
        if (can_hold)
            find_new_binaries(&guard->binaries, guard->tasks);
        eventfd_write(throttle->wake_fd, 1);
        if (!is_reader_behind(guard))
            has_given_up = false;
        else if (can_hold && !has_given_up)
            has_given_up = !hold_processor(guard);
    }
    return NULL;
}

bool throttle_start(struct throttle *throttle, const struct rings *rings, pthread_t helper,
                    bool may_hold, struct error *error)
{
    *throttle = (struct throttle){
        .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .helper = helper,
        .guards = must_calloc(rings->cpu_count, sizeof *throttle->guards),
    };
    int cause = throttle->wake_fd < 0 || throttle->stop_fd < 0 ? errno : 0;
    throttle->is_real_time = may_hold && set_priority(pthread_self(), PRIORITY_OF_READER);

    pthread_attr_t small_stack;
    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, GUARD_STACK_SIZE);
    while (!cause && throttle->guard_count < rings->cpu_count) {
        struct guard *guard = &throttle->guards[throttle->guard_count];
        *guard = (struct guard){.throttle = throttle,
                                .ring = ring_of(rings, throttle->guard_count, RING_OF_CALLS),
                                .tasks = ring_of(rings, throttle->guard_count, RING_OF_TASKS)};
        cause = pthread_create(&guard->thread, &small_stack, keep_guard, guard);
        throttle->guard_count += !cause;
    }
    pthread_attr_destroy(&small_stack);
    return !cause || fail(error, "cannot start a thread: %s", strerror(cause));
}

void throttle_stop(struct throttle *throttle)
{
    eventfd_write(throttle->stop_fd, 1);
    for (size_t i = 0; i < throttle->guard_count; i++)
        pthread_join(throttle->guards[i].thread, NULL);
    if (throttle->is_real_time)
        set_priority(pthread_self(), PRIORITY_NORMAL);
    close(throttle->wake_fd);
    close(throttle->stop_fd);
    free(throttle->guards);
}
