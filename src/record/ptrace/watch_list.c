#include "record/ptrace/watch_list.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "record/ptrace/registers.h"
#include "record/ptrace/waiters.h"
#include "util/memory.h"

/* It holds if the argument, masked, has the value. */
struct condition {
    int number;
    unsigned arg;
    uint32_t mask;
    uint32_t value;
    enum watch_reason reason;
};

/* The table's other syscalls always stop it. */
static const struct condition conditions[] = {
    {SYS_fcntl, 1, UINT32_MAX, F_DUPFD, WATCH_CALL},
    {SYS_fcntl, 1, UINT32_MAX, F_DUPFD_CLOEXEC, WATCH_CALL},
    {SYS_fcntl, 1, UINT32_MAX, F_SETFD, WATCH_CALL},
    {SYS_fcntl, 1, UINT32_MAX, F_SETFL, WATCH_CALL},
    {SYS_ioctl, 1, UINT32_MAX, FIOCLEX, WATCH_CALL},
    {SYS_ioctl, 1, UINT32_MAX, FIONCLEX, WATCH_CALL},
    {SYS_mmap, 2, PROT_EXEC, PROT_EXEC, WATCH_MAPPING},
    /* The loader says MAP_DENYWRITE. */
    {SYS_mmap, 3, MAP_ANONYMOUS | MAP_DENYWRITE, 0, WATCH_DATA_MAPPING},
    {SYS_mprotect, 2, PROT_EXEC, PROT_EXEC, WATCH_PROTECTION},
    {SYS_pkey_mprotect, 2, PROT_EXEC, PROT_EXEC, WATCH_PROTECTION},
    {SYS_prctl, 0, UINT32_MAX, PR_SET_NAME, WATCH_NAME},
    {SYS_ptrace, 0, 0, 0, WATCH_TRACING},
    {SYS_connect, 0, 0, 0, WATCH_CONNECTION},
    {SYS_sched_getaffinity, 0, 0, 0, WATCH_SCHEDULING},
    {SYS_sched_setaffinity, 0, 0, 0, WATCH_SCHEDULING},
    {SYS_sched_setscheduler, 0, 0, 0, WATCH_SCHEDULING},
    {SYS_sched_setattr, 0, 0, 0, WATCH_SCHEDULING},
    {SYS_setuid, 0, 0, 0, WATCH_CREDENTIALS},
    {SYS_setreuid, 0, 0, 0, WATCH_CREDENTIALS},
    {SYS_setresuid, 0, 0, 0, WATCH_CREDENTIALS},
    {SYS_setns, 0, 0, 0, WATCH_CREDENTIALS},
    {SYS_execve, 0, 0, 0, WATCH_CREDENTIALS},
    {SYS_execveat, 0, 0, 0, WATCH_CREDENTIALS},
    {SYS_io_uring_setup, 0, 0, 0, WATCH_RING_SETUP},
    {SYS_io_uring_enter, 0, 0, 0, WATCH_RING_ENTRY},
    {SYS_io_submit, 0, 0, 0, WATCH_AIO},
};

/* An exec that succeeds has a stop of its own. */
static bool always_stops(const struct syscall *syscall)
{
    return syscall->effect != EFFECT_FCNTL && syscall->effect != EFFECT_IOCTL &&
           syscall->effect != EFFECT_EXEC && syscall->numbers[host_syscall_abi()] >= 0;
}

struct watch watch_for(uint32_t arch, uint64_t number, const uint64_t args[SYSCALL_MAX_ARGS])
{
    struct watch watch = {WATCH_NOT, NULL};
    if (arch != seccomp_arch_native())
        return watch;
    watch.syscall = syscall_numbered(host_syscall_abi(), (int32_t)number);
    if (watch.syscall && always_stops(watch.syscall))
        watch.reason = WATCH_CALL;
    for (const struct condition *each = conditions;
         !watch.reason && each < conditions + COUNT_OF(conditions); each++)
        if (each->number == (int32_t)number && (args[each->arg] & each->mask) == each->value)
            watch.reason = each->reason;
    return watch;
}

/* Returns 0 or minus an errno, as the library does. */
static int add_rules(scmp_filter_ctx filter, const struct record_settings *settings)
{
    int status = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    for (size_t i = 0; status == 0 && i < syscall_count; i++)
        if (always_stops(&syscalls[i]) && needs_syscall(settings, &syscalls[i]))
            status = seccomp_rule_add(filter, SCMP_ACT_TRACE(0),
                                      syscalls[i].numbers[host_syscall_abi()], 0);
    for (const struct condition *each = conditions;
         status == 0 && each < conditions + COUNT_OF(conditions); each++)
        status = seccomp_rule_add(filter, SCMP_ACT_TRACE(0), each->number, each->mask != 0,
                                  SCMP_CMP(each->arg, SCMP_CMP_MASKED_EQ, each->mask, each->value));
    /* Only at their exits can these be restarted then. */
    for (const struct waiter *each = waiters;
         LOSES_SYSCALL_AFTER_EXIT && status == 0 && each < waiters + waiter_count; each++)
        status = seccomp_rule_add(filter, SCMP_ACT_TRACE(0), (int)each->number,
                                  each->timeout_arg != NO_ARG,
                                  SCMP_CMP((unsigned)each->timeout_arg, SCMP_CMP_MASKED_EQ,
                                           each->timeout_bits, each->for_ever));
    return status;
}

int install_watch_filter(const struct record_settings *settings)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return ENOMEM;
    /* Before Linux 5.16, any filter would switch a costly Spectre defence on. */
    seccomp_attr_set(filter, SCMP_FLTATR_CTL_SSB, 1);
    seccomp_attr_set(filter, SCMP_FLTATR_API_SYSRAWRC, 1);
    int status = add_rules(filter, settings);
    /* Only CAP_SYS_ADMIN may install one and still let setuid programs work. */
    for (uint32_t forgoes = 0; forgoes <= 1 && status == (forgoes ? -EACCES : 0); forgoes++) {
        seccomp_attr_set(filter, SCMP_FLTATR_CTL_NNP, forgoes);
        status = seccomp_load(filter);
    }
    seccomp_release(filter);
    return -status;
}
