#include "record/ptrace/waiters.h"

#include <sys/syscall.h>

#include "model/family.h"
#include "util/memory.h"

enum {
    NUMBER_OF_EPOLL_PWAIT2 = 441 /* On every architecture, and missing from older headers. */
};

const struct waiter waiters[] = {
#ifdef SYS_epoll_wait
    {SYS_epoll_wait, 3, UINT32_MAX, UINT32_MAX},
#endif
    {SYS_epoll_pwait, 3, UINT32_MAX, UINT32_MAX}, {NUMBER_OF_EPOLL_PWAIT2, 3, 0, UINT64_MAX},
    {SYS_rt_sigtimedwait, 2, 0, UINT64_MAX},      {SYS_semop, NO_ARG, 0, 0},
    {SYS_semtimedop, 3, 0, UINT64_MAX},           {SYS_io_getevents, 4, 0, UINT64_MAX},
};

const size_t waiter_count = COUNT_OF(waiters);

bool may_restart(int64_t number, const uint64_t args[SYSCALL_MAX_ARGS], bool can_recur)
{
    for (const struct waiter *each = waiters; each < waiters + waiter_count; each++)
        if (each->number == number)
            return !can_recur || each->timeout_arg == NO_ARG ||
                   (args[each->timeout_arg] & each->timeout_bits) == each->for_ever;
    /* As on a socket with a time-out. */
    const struct syscall *syscall = syscall_numbered(host_syscall_abi(), number);
    return syscall && (family_table[syscall->family].moves_bytes || syscall->is_for_sockets);
}
