#include "model/syscall.h"

#include "util/memory.h"

/* clang-format off */
const struct syscall syscalls[] = {
    /* name             families       source  target  size    returns bytes */
    {"read",            FAMILY_READS,  0,      NO_ARG, 2,      true},
    {"pread64",         FAMILY_READS,  0,      NO_ARG, 2,      true},
    {"readv",           FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"preadv",          FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"preadv2",         FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"recvfrom",        FAMILY_READS,  0,      NO_ARG, 2,      true},
    {"recvmsg",         FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"recvmmsg",        FAMILY_READS,  0,      NO_ARG, NO_ARG, false},
    {"write",           FAMILY_WRITES, NO_ARG, 0,      2,      true},
    {"pwrite64",        FAMILY_WRITES, NO_ARG, 0,      2,      true},
    {"writev",          FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"pwritev",         FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"pwritev2",        FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"sendto",          FAMILY_WRITES, NO_ARG, 0,      2,      true},
    {"sendmsg",         FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"sendmmsg",        FAMILY_WRITES, NO_ARG, 0,      NO_ARG, false},
    {"sendfile",        FAMILY_IO,     1,      0,      3,      true},
    {"splice",          FAMILY_IO,     0,      2,      4,      true},
    {"tee",             FAMILY_IO,     0,      1,      2,      true},
    {"vmsplice",        FAMILY_IO,     0,      0,      NO_ARG, true},
    {"copy_file_range", FAMILY_IO,     0,      2,      4,      true},
    {"fsync",           FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"fdatasync",       FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"sync_file_range", FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"syncfs",          FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"sync",            FAMILY_SYNCS,  NO_ARG, NO_ARG, NO_ARG, false},
    {"msync",           FAMILY_SYNCS,  NO_ARG, NO_ARG, NO_ARG, false},
};
/* clang-format on */

const size_t syscall_count = COUNT_OF(syscalls);
_Static_assert(COUNT_OF(syscalls) <= SYSCALL_LIMIT, "raise SYSCALL_LIMIT");

const char *syscall_tracepoint_name(const struct syscall *syscall)
{
    return strcmp(syscall->name, "sendfile") == 0 ? "sendfile64" : syscall->name;
}

const struct syscall *syscall_named(struct slice name)
{
    for (size_t i = 0; i < syscall_count; i++)
        if (slice_is(name, syscalls[i].name) ||
            slice_is(name, syscall_tracepoint_name(&syscalls[i])))
            return &syscalls[i];
    return NULL;
}

int syscall_needed_args(const struct syscall *syscall)
{
    int last =
        syscall->source_arg > syscall->target_arg ? syscall->source_arg : syscall->target_arg;
    return (syscall->size_arg > last ? syscall->size_arg : last) + 1;
}

struct syscall_event syscall_event_of(struct slice event_name)
{
    struct syscall_event role = {NOT_A_SYSCALL, NULL};
    slice_drop_prefix(&event_name, "syscalls:");
    if (slice_drop_prefix(&event_name, "sys_enter_"))
        role.phase = SYSCALL_ENTRY;
    else if (slice_drop_prefix(&event_name, "sys_exit_"))
        role.phase = SYSCALL_EXIT;
    else
        return role;

    /* Modifiers may follow, as in "sys_enter_read:u" and "sys_enter_read/call-graph=no/". */
    struct slice name = slice_split(&event_name, ":");
    role.syscall = syscall_named(slice_split(&name, "/"));
    return role;
}
