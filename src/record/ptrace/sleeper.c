#include "record/ptrace/sleeper.h"

#include <errno.h>

#include "record/procfs.h"
#include "record/ptrace/registers.h"
#include "record/ptrace/waiters.h"
#include "util/number.h"

#if defined(__aarch64__)

/* False if the thread is running, or in no syscall. */
static bool read_blocked_call(int32_t tid, struct blocked_call *call)
{
    struct buffer text = {0};
    procfs_read(tid, "syscall", &text);
    struct slice rest = buffer_slice(&text);
    uint64_t words[sizeof *call / sizeof(uint64_t)] = {0};
    size_t count = 0;
    while (count < COUNT_OF(words) && take_integer(&rest, &words[count])) {
        rest = slice_trim_start(rest);
        count++;
    }
    buffer_deinit(&text);
    memcpy(call, words, sizeof words);
    return count == COUNT_OF(words);
}

static int64_t count_sleeps(int32_t tid)
{
    return procfs_status(tid, "voluntary_ctxt_switches", 0, 10);
}

struct sleeper sleeper_of(int32_t tid)
{
    struct sleeper sleeper = {.sleeps = count_sleeps(tid)};
    if (read_blocked_call(tid, &sleeper.call) &&
        may_restart((int64_t)sleeper.call.number, sleeper.call.args, false))
        sleeper.state = SLEEPER_WOKEN;
    return sleeper;
}

/* It may have gone on to another call before it was seized. The stop counts as a sleep. */
static bool is_in_same_call(const struct sleeper *sleeper, int32_t tid)
{
    struct syscall_return leaving;
    return get_syscall_return(tid, &leaving) &&
           memcmp(leaving.args + 1, sleeper->call.args + 1,
                  sizeof leaving.args - sizeof *leaving.args) == 0 &&
           count_sleeps(tid) == sleeper->sleeps + 1;
}

void sleeper_take_stop(struct sleeper *sleeper, const struct stop *stop)
{
    const struct blocked_call *call = &sleeper->call;
    struct syscall_place before = {call->ip - SYSCALL_INSTRUCTION_SIZE, call->args[0]};
    struct syscall_place failed = {call->ip, (uint64_t)-EINTR};
    if (sleeper->state == SLEEPER_WOKEN) {
        bool is_rewound = stop->kind == STOP_PAUSE && is_in_same_call(sleeper, stop->tid) &&
                          move_thread(stop->tid, failed, before);
        sleeper->state = is_rewound ? SLEEPER_REWOUND : SLEEPER_NONE;
    } else if (sleeper->state == SLEEPER_REWOUND && is_own_interruption(stop)) {
        /* The program may be waiting for just this signal. */
        if (stop->kind == STOP_SIGNAL)
            move_thread(stop->tid, before, failed);
        sleeper->state = SLEEPER_NONE;
    }
}

#else

struct sleeper sleeper_of(int32_t tid)
{
    (void)tid;
    return (struct sleeper){0};
}

void sleeper_take_stop(struct sleeper *sleeper, const struct stop *stop)
{
    (void)sleeper, (void)stop;
}

#endif
