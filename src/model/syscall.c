#include "model/syscall.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "util/memory.h"

/* clang-format off */
#define IO(name, x86_64, generic, family, source, target, size, returns_bytes, is_for_sockets) \
    {name, {x86_64, generic}, FAMILY_##family, source, target, size, NO_ARG, returns_bytes, \
     is_for_sockets, EFFECT_NONE, 0, NULL}
#define CHANGES(name, x86_64, generic, effect, source, target, flags) \
    {name, {x86_64, generic}, EFFECT_##effect == EFFECT_OPEN ? FAMILY_OPEN : FAMILY_NONE, source, \
     target, NO_ARG, flags, false, false, EFFECT_##effect, O_CLOEXEC, NULL}
#define CREATES(name, x86_64, generic, effect, kind, flags, close_on_exec, is_for_sockets) \
    {name, {x86_64, generic}, FAMILY_NONE, NO_ARG, NO_ARG, NO_ARG, flags, false, is_for_sockets, \
     EFFECT_##effect, close_on_exec, kind}

const struct syscall syscalls[] = {
    /* name              x86-64 generic family  source  target  size        bytes  sockets */
    IO("read",               0,   63, READ,   0,      NO_ARG, 2,          true,  false),
    IO("pread64",           17,   67, READ,   0,      NO_ARG, 2,          true,  false),
    IO("readv",             19,   65, READ,   0,      NO_ARG, HIDDEN_ARG, true,  false),
    IO("preadv",           295,   69, READ,   0,      NO_ARG, HIDDEN_ARG, true,  false),
    IO("preadv2",          327,  286, READ,   0,      NO_ARG, HIDDEN_ARG, true,  false),
    IO("recvfrom",          45,  207, READ,   0,      NO_ARG, 2,          true,  true),
    IO("recvmsg",           47,  212, READ,   0,      NO_ARG, HIDDEN_ARG, true,  true),
    IO("recvmmsg",         299,  243, READ,   0,      NO_ARG, HIDDEN_ARG, false, true),
    IO("write",              1,   64, WRITE,  NO_ARG, 0,      2,          true,  false),
    IO("pwrite64",          18,   68, WRITE,  NO_ARG, 0,      2,          true,  false),
    IO("writev",            20,   66, WRITE,  NO_ARG, 0,      HIDDEN_ARG, true,  false),
    IO("pwritev",          296,   70, WRITE,  NO_ARG, 0,      HIDDEN_ARG, true,  false),
    IO("pwritev2",         328,  287, WRITE,  NO_ARG, 0,      HIDDEN_ARG, true,  false),
    IO("sendto",            44,  206, WRITE,  NO_ARG, 0,      2,          true,  true),
    IO("sendmsg",           46,  211, WRITE,  NO_ARG, 0,      HIDDEN_ARG, true,  true),
    IO("sendmmsg",         307,  269, WRITE,  NO_ARG, 0,      HIDDEN_ARG, false, true),
    IO("sendfile",          40,   71, COPY,   1,      0,      3,          true,  false),
    IO("splice",           275,   76, COPY,   0,      2,      4,          true,  false),
    IO("tee",              276,   77, COPY,   0,      1,      2,          true,  false),
    IO("vmsplice",         278,   75, COPY,   0,      0,      HIDDEN_ARG, true,  false),
    IO("copy_file_range",  326,  285, COPY,   0,      2,      4,          true,  false),
    IO("fsync",             74,   82, SYNC,   NO_ARG, 0,      NO_ARG,     false, false),
    IO("fdatasync",         75,   83, SYNC,   NO_ARG, 0,      NO_ARG,     false, false),
    IO("sync_file_range",  277,   84, SYNC,   NO_ARG, 0,      NO_ARG,     false, false),
    IO("syncfs",           306,  267, SYNC,   NO_ARG, 0,      NO_ARG,     false, false),
    IO("sync",             162,   81, SYNC,   NO_ARG, NO_ARG, NO_ARG,     false, false),
    IO("msync",             26,  227, SYNC,   NO_ARG, NO_ARG, NO_ARG,     false, false),

    /* name                   x86-64 generic effect   source  target  flags */
    CHANGES("open",               2,   -1, OPEN,        NO_ARG, NO_ARG, 1),
    CHANGES("openat",           257,   56, OPEN,        0,      NO_ARG, 2),
    CHANGES("openat2",          437,  437, OPEN,        0,      NO_ARG, HIDDEN_ARG),
    CHANGES("creat",             85,   -1, OPEN,        NO_ARG, NO_ARG, NO_ARG),
    CHANGES("close",              3,   57, CLOSE,       0,      NO_ARG, NO_ARG),
    CHANGES("close_range",      436,  436, CLOSE_RANGE, NO_ARG, NO_ARG, 2),
    CHANGES("dup",               32,   23, DUP,         0,      NO_ARG, NO_ARG),
    CHANGES("dup2",              33,   -1, DUP,         0,      1,      NO_ARG),
    CHANGES("dup3",             292,   24, DUP,         0,      1,      2),
    CHANGES("fcntl",             72,   25, FCNTL,       0,      NO_ARG, 2),
    CHANGES("ioctl",             16,   29, IOCTL,       0,      NO_ARG, 1),
    CHANGES("chdir",             80,   49, CHDIR,       NO_ARG, NO_ARG, NO_ARG),
    CHANGES("fchdir",            81,   50, CHDIR,       0,      NO_ARG, NO_ARG),
    CHANGES("fork",              57,   -1, FORK,        NO_ARG, NO_ARG, NO_ARG),
    CHANGES("vfork",             58,   -1, FORK,        NO_ARG, NO_ARG, NO_ARG),
    CHANGES("clone",             56,  220, CLONE,       NO_ARG, NO_ARG, 0),
    CHANGES("clone3",           435,  435, CLONE,       NO_ARG, NO_ARG, HIDDEN_ARG),
    CHANGES("unshare",          272,   97, UNSHARE,     NO_ARG, NO_ARG, 0),
    CHANGES("execve",            59,  221, EXEC,        NO_ARG, NO_ARG, NO_ARG),
    CHANGES("execveat",         322,  281, EXEC,        NO_ARG, NO_ARG, NO_ARG),

    /* name                   x86-64 generic effect   kind          flags   close-on-exec sockets */
    CREATES("socket",            41,  198, CREATE,      "[socket]",   1,          O_CLOEXEC,   true),
    CREATES("accept",            43,  202, CREATE,      "[socket]",   NO_ARG,     O_CLOEXEC,   true),
    CREATES("accept4",          288,  242, CREATE,      "[socket]",   3,          O_CLOEXEC,   true),
    CREATES("socketpair",        53,  199, CREATE_PAIR, "[socket]",   1,          O_CLOEXEC,   true),
    CREATES("pipe",              22,   -1, CREATE_PAIR, "[pipe]",     NO_ARG,     O_CLOEXEC,   false),
    CREATES("pipe2",            293,   59, CREATE_PAIR, "[pipe]",     1,          O_CLOEXEC,   false),
    CREATES("eventfd",          284,   -1, CREATE,      "[eventfd]",  NO_ARG,     O_CLOEXEC,   false),
    CREATES("eventfd2",         290,   19, CREATE,      "[eventfd]",  1,          O_CLOEXEC,   false),
    CREATES("memfd_create",     319,  279, CREATE,      "[memfd]",    1,          MFD_CLOEXEC, false),
    CREATES("timerfd_create",   283,   85, CREATE,      "[timerfd]",  1,          O_CLOEXEC,   false),
    CREATES("signalfd4",        289,   74, CREATE,      "[signalfd]", 3,          O_CLOEXEC,   false),
    CREATES("inotify_init",     253,   -1, CREATE,      "[inotify]",  NO_ARG,     O_CLOEXEC,   false),
    CREATES("inotify_init1",    294,   26, CREATE,      "[inotify]",  0,          O_CLOEXEC,   false),
    CREATES("epoll_create",     213,   -1, CREATE,      "[epoll]",    NO_ARG,     O_CLOEXEC,   false),
    CREATES("epoll_create1",    291,   20, CREATE,      "[epoll]",    0,          O_CLOEXEC,   false),
    CREATES("pidfd_open",       434,  434, CREATE,      "[pidfd]",    HIDDEN_ARG, O_CLOEXEC,   false),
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
    for (size_t i = 0; i < syscall_count && number >= 0 && abi < ABI_COUNT; i++)
        if (syscalls[i].numbers[abi] == number)
            return &syscalls[i];
    return NULL;
}

struct syscall_event syscall_event_of(struct slice event_name)
{
    struct syscall_event role = {.phase = NOT_A_SYSCALL};
    if (slice_drop_prefix(&event_name, "raw_syscalls:sys_")) {
        role.is_raw = true;
        role.phase = slice_starts(event_name, "enter") ? SYSCALL_ENTRY : SYSCALL_EXIT;
        return role;
    }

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
