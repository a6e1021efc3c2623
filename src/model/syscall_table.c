/* The rows of model/syscall.h. Each macro fills the members that its kind of row has. */
#include <fcntl.h>
#include <sys/mman.h>

#include "model/syscall.h"

enum {
    N = NO_ARG,
    HIDDEN = HIDDEN_ARG,
    OWN = AT_POSITION,
};

/* clang-format off */
#define IO(name, x86_64, generic, family, source, target, size, offset, options, bytes, sockets) \
    {name, {x86_64, generic}, FAMILY_##family, source, target, size, N, offset, N, N, options, \
     .returns_bytes = (bytes), .is_for_sockets = (sockets)}
#define ON_PATH(name, x86_64, generic, family, does, folder, path, flags) \
    {name, {x86_64, generic}, FAMILY_##family, folder, N, N, flags, N, path, N, N, \
     .effect = EFFECT_##does, .close_on_exec_flag = O_CLOEXEC}
#define METADATA(name, x86_64, generic, fd, path, options, lookup) \
    {name, {x86_64, generic}, FAMILY_METADATA, fd, N, N, N, N, path, N, options, \
     .is_lookup = (lookup)}
#define RENAMES(name, x86_64, generic, old_folder, old_path, folder, path) \
    {name, {x86_64, generic}, FAMILY_METADATA, old_folder, folder, N, N, N, path, old_path, N, \
     .is_lookup = false}
#define CHANGES(name, x86_64, generic, does, source, target, flags) \
    {name, {x86_64, generic}, FAMILY_NONE, source, target, N, flags, N, N, N, N, \
     .effect = EFFECT_##does, .close_on_exec_flag = O_CLOEXEC}
#define CREATES(name, x86_64, generic, does, kind, flags, close_on_exec, sockets) \
    {name, {x86_64, generic}, FAMILY_NONE, N, N, N, flags, N, N, N, N, .is_for_sockets = (sockets), \
     .effect = EFFECT_##does, .close_on_exec_flag = (close_on_exec), .file_kind = (kind)}
#define REQUEST(name, via, code, family, source, target, size, offset, sockets) \
    {name, {-1, -1}, FAMILY_##family, source, target, size, N, offset, N, N, \
     (offset) == N ? N : REQUEST_OPTIONS, .returns_bytes = (size) != N, \
     .is_for_sockets = (sockets), .channel = VIA_##via, .opcode = (code)}
#define PATH_REQUEST(name, code, family, source, target, old_path, path, lookup) \
    {name, {-1, -1}, FAMILY_##family, source, target, N, N, N, path, old_path, N, \
     .is_lookup = (lookup), .channel = VIA_IO_URING, .opcode = (code)}

const struct syscall syscalls[] = {
    /* name               x86-64 generic family source target size    offset options bytes  sockets */
    IO("read",            0,     63,     READ,  0,     N,     2,      OWN,   N,      true,  false),
    IO("pread64",         17,    67,     READ,  0,     N,     2,      3,     N,      true,  false),
    IO("readv",           19,    65,     READ,  0,     N,     HIDDEN, OWN,   N,      true,  false),
    IO("preadv",          295,   69,     READ,  0,     N,     HIDDEN, 3,     N,      true,  false),
    IO("preadv2",         327,   286,    READ,  0,     N,     HIDDEN, 3,     5,      true,  false),
    IO("recvfrom",        45,    207,    READ,  0,     N,     2,      N,     N,      true,  true),
    IO("recvmsg",         47,    212,    READ,  0,     N,     HIDDEN, N,     N,      true,  true),
    IO("recvmmsg",        299,   243,    READ,  0,     N,     HIDDEN, N,     N,      false, true),
    IO("write",           1,     64,     WRITE, N,     0,     2,      OWN,   N,      true,  false),
    IO("pwrite64",        18,    68,     WRITE, N,     0,     2,      3,     N,      true,  false),
    IO("writev",          20,    66,     WRITE, N,     0,     HIDDEN, OWN,   N,      true,  false),
    IO("pwritev",         296,   70,     WRITE, N,     0,     HIDDEN, 3,     N,      true,  false),
    IO("pwritev2",        328,   287,    WRITE, N,     0,     HIDDEN, 3,     5,      true,  false),
    IO("sendto",          44,    206,    WRITE, N,     0,     2,      N,     N,      true,  true),
    IO("sendmsg",         46,    211,    WRITE, N,     0,     HIDDEN, N,     N,      true,  true),
    IO("sendmmsg",        307,   269,    WRITE, N,     0,     HIDDEN, N,     N,      false, true),
    IO("sendfile",        40,    71,     COPY,  1,     0,     3,      N,     N,      true,  false),
    IO("splice",          275,   76,     COPY,  0,     2,     4,      N,     N,      true,  false),
    IO("tee",             276,   77,     COPY,  0,     1,     2,      N,     N,      true,  false),
    IO("vmsplice",        278,   75,     COPY,  0,     0,     HIDDEN, N,     N,      true,  false),
    IO("copy_file_range", 326,   285,    COPY,  0,     2,     4,      N,     N,      true,  false),
    IO("fsync",           74,    82,     SYNC,  N,     0,     N,      N,     N,      false, false),
    IO("fdatasync",       75,    83,     SYNC,  N,     0,     N,      N,     N,      false, false),
    IO("sync_file_range", 277,   84,     SYNC,  N,     0,     N,      N,     N,      false, false),
    IO("syncfs",          306,   267,    SYNC,  N,     0,     N,      N,     N,      false, false),
    IO("sync",            162,   81,     SYNC,  N,     N,     N,      N,     N,      false, false),
    IO("msync",           26,    227,    SYNC,  N,     N,     N,      N,     N,      false, false),

    /*      name       x86-64 generic family effect folder path flags */
    ON_PATH("open",    2,     -1,     OPEN,  OPEN,  N,     0,   1),
    ON_PATH("openat",  257,   56,     OPEN,  OPEN,  0,     1,   2),
    ON_PATH("openat2", 437,   437,    OPEN,  OPEN,  0,     1,   HIDDEN),
    ON_PATH("creat",   85,    -1,     OPEN,  OPEN,  N,     0,   N),

    /*       name                 x86-64 generic fd path options lookup */
    METADATA("stat",              4,     -1,     N, 0,   N,      true),
    METADATA("lstat",             6,     -1,     N, 0,   N,      true),
    METADATA("fstat",             5,     80,     0, N,   N,      true),
    METADATA("newfstatat",        262,   79,     0, 1,   3,      true),
    METADATA("statx",             332,   291,    0, 1,   2,      true),
    METADATA("access",            21,    -1,     N, 0,   N,      true),
    METADATA("faccessat",         269,   48,     0, 1,   N,      true),
    METADATA("faccessat2",        439,   439,    0, 1,   3,      true),
    METADATA("readlink",          89,    -1,     N, 0,   N,      true),
    METADATA("readlinkat",        267,   78,     0, 1,   N,      true),
    METADATA("getdents",          78,    -1,     0, N,   N,      true),
    METADATA("getdents64",        217,   61,     0, N,   N,      true),
    METADATA("statfs",            137,   43,     N, 0,   N,      true),
    METADATA("fstatfs",           138,   44,     0, N,   N,      true),
    METADATA("name_to_handle_at", 303,   264,    0, 1,   4,      true),
    METADATA("getxattr",          191,   8,      N, 0,   N,      true),
    METADATA("lgetxattr",         192,   9,      N, 0,   N,      true),
    METADATA("fgetxattr",         193,   10,     0, N,   N,      true),
    METADATA("getxattrat",        464,   464,    0, 1,   2,      true),
    METADATA("listxattr",         194,   11,     N, 0,   N,      true),
    METADATA("llistxattr",        195,   12,     N, 0,   N,      true),
    METADATA("flistxattr",        196,   13,     0, N,   N,      true),
    METADATA("listxattrat",       465,   465,    0, 1,   2,      true),
    METADATA("file_getattr",      468,   468,    0, 1,   4,      true),
    METADATA("unlink",            87,    -1,     N, 0,   N,      false),
    METADATA("unlinkat",          263,   35,     0, 1,   N,      false),
    METADATA("mkdir",             83,    -1,     N, 0,   N,      false),
    METADATA("mkdirat",           258,   34,     0, 1,   N,      false),
    METADATA("rmdir",             84,    -1,     N, 0,   N,      false),
    METADATA("mknod",             133,   -1,     N, 0,   N,      false),
    METADATA("mknodat",           259,   33,     0, 1,   N,      false),
    METADATA("symlink",           88,    -1,     N, 1,   N,      false),
    METADATA("symlinkat",         266,   36,     1, 2,   N,      false),
    METADATA("chmod",             90,    -1,     N, 0,   N,      false),
    METADATA("fchmod",            91,    52,     0, N,   N,      false),
    METADATA("fchmodat",          268,   53,     0, 1,   N,      false),
    METADATA("fchmodat2",         452,   452,    0, 1,   3,      false),
    METADATA("chown",             92,    -1,     N, 0,   N,      false),
    METADATA("lchown",            94,    -1,     N, 0,   N,      false),
    METADATA("fchown",            93,    55,     0, N,   N,      false),
    METADATA("fchownat",          260,   54,     0, 1,   4,      false),
    METADATA("utime",             132,   -1,     N, 0,   N,      false),
    METADATA("utimes",            235,   -1,     N, 0,   N,      false),
    METADATA("futimesat",         261,   -1,     0, 1,   N,      false),
    METADATA("utimensat",         280,   88,     0, 1,   3,      false),
    METADATA("truncate",          76,    45,     N, 0,   N,      false),
    METADATA("ftruncate",         77,    46,     0, N,   N,      false),
    METADATA("fallocate",         285,   47,     0, N,   N,      false),
    METADATA("setxattr",          188,   5,      N, 0,   N,      false),
    METADATA("lsetxattr",         189,   6,      N, 0,   N,      false),
    METADATA("fsetxattr",         190,   7,      0, N,   N,      false),
    METADATA("setxattrat",        463,   463,    0, 1,   2,      false),
    METADATA("removexattr",       197,   14,     N, 0,   N,      false),
    METADATA("lremovexattr",      198,   15,     N, 0,   N,      false),
    METADATA("fremovexattr",      199,   16,     0, N,   N,      false),
    METADATA("removexattrat",     466,   466,    0, 1,   2,      false),
    METADATA("file_setattr",      469,   469,    0, 1,   4,      false),

    /*      name         x86-64 generic old folder old path folder path */
    RENAMES("rename",    82,    -1,     N,         0,       N,     1),
    RENAMES("renameat",  264,   38,     0,         1,       2,     3),
    RENAMES("renameat2", 316,   276,    0,         1,       2,     3),
    RENAMES("link",      86,    -1,     N,         0,       N,     1),
    RENAMES("linkat",    265,   37,     0,         1,       2,     3),

    /* name                   x86-64 generic effect   source  target  flags */
    CHANGES("close",              3,   57, CLOSE,       0,      N,      N),
    CHANGES("close_range",      436,  436, CLOSE_RANGE, N,      N,      2),
    CHANGES("dup",               32,   23, DUP,         0,      N,      N),
    CHANGES("dup2",              33,   -1, DUP,         0,      1,      N),
    CHANGES("dup3",             292,   24, DUP,         0,      1,      2),
    CHANGES("fcntl",             72,   25, FCNTL,       0,      N,      2),
    CHANGES("ioctl",             16,   29, IOCTL,       0,      N,      1),
    CHANGES("lseek",              8,   62, SEEK,        0,      N,      N),
    ON_PATH("chdir",             80,   49, NONE, CHDIR, N,      0,      N),
    CHANGES("fchdir",            81,   50, CHDIR,       0,      N,      N),
    CHANGES("fork",              57,   -1, FORK,        N,      N,      N),
    CHANGES("vfork",             58,   -1, FORK,        N,      N,      N),
    CHANGES("clone",             56,  220, CLONE,       N,      N,      0),
    CHANGES("clone3",           435,  435, CLONE,       N,      N,      HIDDEN),
    CHANGES("unshare",          272,   97, UNSHARE,     N,      N,      0),
    CHANGES("execve",            59,  221, EXEC,        N,      N,      N),
    CHANGES("execveat",         322,  281, EXEC,        N,      N,      N),

    /* name                   x86-64 generic effect   kind          flags   close-on-exec sockets */
    CREATES("socket",            41,  198, CREATE,      "[socket]",   1,          O_CLOEXEC,   true),
    CREATES("accept",            43,  202, CREATE,      "[socket]",   N,          O_CLOEXEC,   true),
    CREATES("accept4",          288,  242, CREATE,      "[socket]",   3,          O_CLOEXEC,   true),
    CREATES("socketpair",        53,  199, CREATE_PAIR, "[socket]",   1,          O_CLOEXEC,   true),
    CREATES("pipe",              22,   -1, CREATE_PAIR, "[pipe]",     N,          O_CLOEXEC,   false),
    CREATES("pipe2",            293,   59, CREATE_PAIR, "[pipe]",     1,          O_CLOEXEC,   false),
    CREATES("eventfd",          284,   -1, CREATE,      "[eventfd]",  N,          O_CLOEXEC,   false),
    CREATES("eventfd2",         290,   19, CREATE,      "[eventfd]",  1,          O_CLOEXEC,   false),
    CREATES("memfd_create",     319,  279, CREATE,      "[memfd]",    1,          MFD_CLOEXEC, false),
    CREATES("timerfd_create",   283,   85, CREATE,      "[timerfd]",  1,          O_CLOEXEC,   false),
    CREATES("signalfd4",        289,   74, CREATE,      "[signalfd]", 3,          O_CLOEXEC,   false),
    CREATES("inotify_init",     253,   -1, CREATE,      "[inotify]",  N,          O_CLOEXEC,   false),
    CREATES("inotify_init1",    294,   26, CREATE,      "[inotify]",  0,          O_CLOEXEC,   false),
    CREATES("epoll_create",     213,   -1, CREATE,      "[epoll]",    N,          O_CLOEXEC,   false),
    CREATES("epoll_create1",    291,   20, CREATE,      "[epoll]",    0,          O_CLOEXEC,   false),
    CREATES("pidfd_open",       434,  434, CREATE,      "[pidfd]",    HIDDEN,     O_CLOEXEC,   false),

    /* The arguments of these are those of enum request_arg. */
    /*      name                        via       opcode family source target size    offset sockets */
    REQUEST("io_uring:read",            IO_URING, 22,    READ,  0,     N,     2,      3,     false),
    REQUEST("io_uring:readv",           IO_URING, 1,     READ,  0,     N,     HIDDEN, 3,     false),
    REQUEST("io_uring:read_fixed",      IO_URING, 4,     READ,  0,     N,     2,      3,     false),
    REQUEST("io_uring:readv_fixed",     IO_URING, 60,    READ,  0,     N,     HIDDEN, 3,     false),
    REQUEST("io_uring:read_multishot",  IO_URING, 49,    READ,  0,     N,     2,      N,     false),
    REQUEST("io_uring:recv",            IO_URING, 27,    READ,  0,     N,     2,      N,     true),
    REQUEST("io_uring:recvmsg",         IO_URING, 10,    READ,  0,     N,     HIDDEN, N,     true),
    REQUEST("io_uring:write",           IO_URING, 23,    WRITE, N,     0,     2,      3,     false),
    REQUEST("io_uring:writev",          IO_URING, 2,     WRITE, N,     0,     HIDDEN, 3,     false),
    REQUEST("io_uring:write_fixed",     IO_URING, 5,     WRITE, N,     0,     2,      3,     false),
    REQUEST("io_uring:writev_fixed",    IO_URING, 61,    WRITE, N,     0,     HIDDEN, 3,     false),
    REQUEST("io_uring:send",            IO_URING, 26,    WRITE, N,     0,     2,      N,     true),
    REQUEST("io_uring:send_zc",         IO_URING, 47,    WRITE, N,     0,     2,      N,     true),
    REQUEST("io_uring:sendmsg",         IO_URING, 9,     WRITE, N,     0,     HIDDEN, N,     true),
    REQUEST("io_uring:sendmsg_zc",      IO_URING, 48,    WRITE, N,     0,     HIDDEN, N,     true),
    REQUEST("io_uring:splice",          IO_URING, 30,    COPY,  5,     0,     2,      N,     false),
    REQUEST("io_uring:tee",             IO_URING, 33,    COPY,  5,     0,     2,      N,     false),
    REQUEST("io_uring:fsync",           IO_URING, 3,     SYNC,  N,     0,     N,      N,     false),
    REQUEST("io_uring:sync_file_range", IO_URING, 8,     SYNC,  N,     0,     N,      N,     false),
    REQUEST("aio:pread",                AIO,      0,     READ,  0,     N,     2,      3,     false),
    REQUEST("aio:preadv",               AIO,      7,     READ,  0,     N,     HIDDEN, 3,     false),
    REQUEST("aio:pwrite",               AIO,      1,     WRITE, N,     0,     2,      3,     false),
    REQUEST("aio:pwritev",              AIO,      8,     WRITE, N,     0,     HIDDEN, 3,     false),
    REQUEST("aio:fsync",                AIO,      2,     SYNC,  N,     0,     N,      N,     false),
    REQUEST("aio:fdsync",               AIO,      3,     SYNC,  N,     0,     N,      N,     false),
    REQUEST("fault:read",               FAULT,    0,     FAULT, 0,     N,     N,      3,     false),
    REQUEST("fault:write",              FAULT,    1,     FAULT, N,     0,     N,      3,     false),

    /*           name                  opcode family    source target old path path lookup */
    PATH_REQUEST("io_uring:openat",    18,    OPEN,     0,     N,     N,       1,   false),
    PATH_REQUEST("io_uring:openat2",   28,    OPEN,     0,     N,     N,       1,   false),
    PATH_REQUEST("io_uring:statx",     21,    METADATA, 0,     N,     N,       1,   true),
    PATH_REQUEST("io_uring:getxattr",  44,    METADATA, N,     N,     N,       5,   true),
    PATH_REQUEST("io_uring:fgetxattr", 43,    METADATA, 0,     N,     N,       N,   true),
    PATH_REQUEST("io_uring:setxattr",  42,    METADATA, N,     N,     N,       5,   false),
    PATH_REQUEST("io_uring:fsetxattr", 41,    METADATA, 0,     N,     N,       N,   false),
    PATH_REQUEST("io_uring:unlinkat",  36,    METADATA, 0,     N,     N,       1,   false),
    PATH_REQUEST("io_uring:mkdirat",   37,    METADATA, 0,     N,     N,       1,   false),
    PATH_REQUEST("io_uring:symlinkat", 38,    METADATA, 0,     N,     N,       3,   false),
    PATH_REQUEST("io_uring:renameat",  35,    METADATA, 0,     2,     1,       3,   false),
    PATH_REQUEST("io_uring:linkat",    39,    METADATA, 0,     2,     1,       3,   false),
    PATH_REQUEST("io_uring:fallocate", 17,    METADATA, 0,     N,     N,       N,   false),
    PATH_REQUEST("io_uring:ftruncate", 55,    METADATA, 0,     N,     N,       N,   false),
};
/* clang-format on */

const size_t syscall_count = COUNT_OF(syscalls);
_Static_assert(COUNT_OF(syscalls) <= SYSCALL_LIMIT, "raise SYSCALL_LIMIT");
