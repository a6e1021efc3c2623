#include "model/syscall.h"

#include "util/memory.h"

/* clang-format off */
const struct syscall syscalls[] = {
    /* name             numbers     families       source  target  size    returns bytes */
    {"read",            {0, 63},    FAMILY_READS,  0,      NO_ARG, 2,      true},
    {"pread64",         {17, 67},   FAMILY_READS,  0,      NO_ARG, 2,      true},
    {"readv",           {19, 65},   FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"preadv",          {295, 69},  FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"preadv2",         {327, 286}, FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"recvfrom",        {45, 207},  FAMILY_READS,  0,      NO_ARG, 2,      true},
    {"recvmsg",         {47, 212},  FAMILY_READS,  0,      NO_ARG, NO_ARG, true},
    {"recvmmsg",        {299, 243}, FAMILY_READS,  0,      NO_ARG, NO_ARG, false},
    {"write",           {1, 64},    FAMILY_WRITES, NO_ARG, 0,      2,      true},
    {"pwrite64",        {18, 68},   FAMILY_WRITES, NO_ARG, 0,      2,      true},
    {"writev",          {20, 66},   FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"pwritev",         {296, 70},  FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"pwritev2",        {328, 287}, FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"sendto",          {44, 206},  FAMILY_WRITES, NO_ARG, 0,      2,      true},
    {"sendmsg",         {46, 211},  FAMILY_WRITES, NO_ARG, 0,      NO_ARG, true},
    {"sendmmsg",        {307, 269}, FAMILY_WRITES, NO_ARG, 0,      NO_ARG, false},
    {"sendfile",        {40, 71},   FAMILY_IO,     1,      0,      3,      true},
    {"splice",          {275, 76},  FAMILY_IO,     0,      2,      4,      true},
    {"tee",             {276, 77},  FAMILY_IO,     0,      1,      2,      true},
    {"vmsplice",        {278, 75},  FAMILY_IO,     0,      0,      NO_ARG, true},
    {"copy_file_range", {326, 285}, FAMILY_IO,     0,      2,      4,      true},
    {"fsync",           {74, 82},   FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"fdatasync",       {75, 83},   FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"sync_file_range", {277, 84},  FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"syncfs",          {306, 267}, FAMILY_SYNCS,  NO_ARG, 0,      NO_ARG, false},
    {"sync",            {162, 81},  FAMILY_SYNCS,  NO_ARG, NO_ARG, NO_ARG, false},
    {"msync",           {26, 227},  FAMILY_SYNCS,  NO_ARG, NO_ARG, NO_ARG, false},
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

const struct syscall *syscall_numbered(enum syscall_abi abi, int64_t number)
{
    for (size_t i = 0; i < syscall_count && number >= 0; i++)
        if (syscalls[i].numbers[abi] == number)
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
