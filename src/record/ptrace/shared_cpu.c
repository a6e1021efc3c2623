#include "record/ptrace/shared_cpu.h"

#include <string.h>

#include "util/clock.h"

#define LONGEST_SHARING (40 * MILLISECOND)

enum {
    OWN_THREAD = 0,
    /* Beginning and ending cost as much as a few stops. */
    STOPS_BEFORE_SHARING = 16,
};

static bool get_affinity(int32_t tid, cpu_set_t *cpus)
{
    return sched_getaffinity(tid, sizeof *cpus, cpus) == 0;
}

static bool set_affinity(int32_t tid, const cpu_set_t *cpus)
{
    return sched_setaffinity(tid, sizeof *cpus, cpus) == 0;
}

static bool has_affinity(int32_t tid, const cpu_set_t *cpus)
{
    cpu_set_t found;
    return get_affinity(tid, &found) && CPU_EQUAL(&found, cpus);
}

/*
 * Replaces the thread's affinity in `cpus` by what will restore it. The kernel remembers what was
 * asked for, so a thread that has all it can get must ask for all, to follow a cpuset that grows.
 */
static bool narrow(int32_t tid, const cpu_set_t *one, cpu_set_t *cpus)
{
    cpu_set_t all;
    memset(&all, UINT8_MAX, sizeof all);
    if (!set_affinity(tid, &all))
        return false;
    if (has_affinity(tid, cpus))
        *cpus = all;
    if (set_affinity(tid, one))
        return true;
    set_affinity(tid, cpus);
    return false;
}

/* A real-time thread would keep the tracer from running. */
static bool takes_turns(int32_t tid)
{
    int policy = sched_getscheduler(tid) & ~SCHED_RESET_ON_FORK;
    return policy == SCHED_OTHER || policy == SCHED_BATCH;
}

static bool begin(struct shared_cpu *shared)
{
    int cpu = sched_getcpu();
    if (cpu < 0 || !get_affinity(OWN_THREAD, &shared->of_tracer) ||
        !get_affinity(shared->tid, &shared->of_thread) ||
        !CPU_ISSET((size_t)cpu, &shared->of_thread) || !takes_turns(shared->tid) ||
        !takes_turns(OWN_THREAD))
        return false;
    CPU_ZERO(&shared->narrow);
    CPU_SET((size_t)cpu, &shared->narrow);
    shared->since = monotonic_time();
    if (!narrow(OWN_THREAD, &shared->narrow, &shared->of_tracer))
        return false;
    if (narrow(shared->tid, &shared->narrow, &shared->of_thread))
        return true;
    set_affinity(OWN_THREAD, &shared->of_tracer);
    return false;
}

/*
 * What somebody else has given the thread stays, unless it is the very processor that is shared.
 * A cpuset without that processor changes the affinity too, but leaves the narrow request in force.
 */
static void give_back(const struct shared_cpu *shared)
{
    cpu_set_t found;
    bool was_given = get_affinity(shared->tid, &found) && !CPU_EQUAL(&found, &shared->narrow) &&
                     set_affinity(shared->tid, &shared->narrow);
    set_affinity(shared->tid, was_given ? &found : &shared->of_thread);
}

void shared_cpu_take_stop(struct shared_cpu *shared, int32_t tid)
{
    if (tid != shared->tid)
        shared_cpu_end(shared);
    shared->tid = tid;
    if (++shared->streak == STOPS_BEFORE_SHARING && !shared->is_forbidden)
        shared->is_shared = begin(shared);
}

void shared_cpu_end(struct shared_cpu *shared)
{
    shared->streak = 0;
    if (!shared->is_shared)
        return;
    shared->is_shared = false;
    if (shared->tid)
        give_back(shared);
    set_affinity(OWN_THREAD, &shared->of_tracer);
}

void shared_cpu_forbid(struct shared_cpu *shared)
{
    shared_cpu_end(shared);
    shared->is_forbidden = true;
}

void shared_cpu_forget(struct shared_cpu *shared, int32_t tid)
{
    if (tid != shared->tid)
        return;
    shared->tid = 0;
    shared_cpu_end(shared);
}

void shared_cpu_expire(struct shared_cpu *shared, uint64_t now)
{
    if (!shared->is_shared || now - shared->since >= LONGEST_SHARING)
        shared_cpu_end(shared);
}
