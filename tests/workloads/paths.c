/* Makes every metadata call, and reads and writes at known offsets. Run it in an empty folder. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "operations.h"

/* Newer than the headers may be. A kernel that lacks one still reports the attempt. */
enum {
    NUMBER_fchmodat2 = 452,
    NUMBER_setxattrat = 463,
    NUMBER_getxattrat,
    NUMBER_listxattrat,
    NUMBER_removexattrat,
    NUMBER_file_getattr = 468,
    NUMBER_file_setattr,
};

static char room[4096];

#define CALL(name, number, file, source, offset, ...)                     \
    ({                                                                    \
        long result_ = syscall(number, __VA_ARGS__);                      \
        NOTE(name, result_ < 0 ? -errno : result_, file, source, offset); \
        result_;                                                          \
    })
#define ON(name, file, ...) CALL(#name, SYS_##name, file, "-", NO_OFFSET, __VA_ARGS__)
#define NEWER(name, file, ...) CALL(#name, NUMBER_##name, file, "-", NO_OFFSET, __VA_ARGS__)
#define MOVES(name, from, to, ...) CALL(#name, SYS_##name, to, from, NO_OFFSET, __VA_ARGS__)
#define AT(offset, name, ...) CALL(#name, SYS_##name, "data", "-", offset, __VA_ARGS__)

SITE by_descriptor(void)
{
    ON(mkdirat, "sub", AT_FDCWD, "sub", 0700);
    long folder = ON(openat, "sub", AT_FDCWD, "sub", O_RDONLY);
    long fd = ON(openat, "sub/a", folder, "a", O_RDWR | O_CREAT, 0600);
    ON(openat, "sub/absent", folder, "absent", O_RDONLY);
    ON(fstat, "sub/a", fd, room);
    ON(newfstatat, "sub/a", fd, "", room, AT_EMPTY_PATH);
    ON(statx, "sub/a", fd, "", AT_EMPTY_PATH, 0, room);
    ON(utimensat, "sub/a", fd, NULL, NULL, 0);
    ON(fstatfs, "sub/a", fd, room);
    ON(getdents64, "sub", folder, room, sizeof room);
    ON(fchmod, "sub/a", fd, 0644);
    ON(fchown, "sub/a", fd, -1, -1);
    ON(ftruncate, "sub/a", fd, 10L);
    ON(fallocate, "sub/a", fd, 0, 0L, 20L);
    ON(fsetxattr, "sub/a", fd, "user.a", "b", 1L, 0);
    ON(fgetxattr, "sub/a", fd, "user.a", room, 9L);
    ON(flistxattr, "sub/a", fd, room, 99L);
    ON(fremovexattr, "sub/a", fd, "user.a");
}

SITE from_a_folder(void)
{
    long sub = ON(openat, "sub", AT_FDCWD, "./sub/", O_RDONLY);
    ON(newfstatat, "sub/a", sub, "a", room, AT_EMPTY_PATH);
    ON(statx, "sub/absent", AT_FDCWD, "sub/absent", 0, 0, room);
    ON(faccessat, "sub/a/b", sub, "a/b", R_OK);
    ON(faccessat2, "/", sub, "/", R_OK, 0);
    ON(symlinkat, "sub/soft", "a", sub, "soft");
    ON(readlinkat, "sub/soft", sub, "soft", room, 9L);
    MOVES(linkat, "sub/a", "hard", sub, "a", AT_FDCWD, "hard", 0);
    MOVES(renameat2, "hard", "sub/moved", AT_FDCWD, "hard", sub, "moved", 0);
    MOVES(renameat, "sub/absent", "sub/b", sub, "absent", sub, "b");
    ON(fchmodat, "sub/a", sub, "a", 0600);
    ON(fchownat, "sub/a", sub, "a", -1, -1, 0);
    ON(utimensat, "sub/a", sub, "a", NULL, 0);
    ON(mknodat, "sub/fifo", sub, "fifo", S_IFIFO | 0600, 0);
    ON(unlinkat, "sub/moved", sub, "moved", 0);
    ON(name_to_handle_at, "sub/absent", sub, "absent", room, room, 0);
    NEWER(fchmodat2, "sub/a", sub, "a", 0600, 0);
    NEWER(setxattrat, "sub/a", sub, "a", 0, "user.a", room, 0L);
    NEWER(getxattrat, "sub/a", sub, "a", 0, "user.a", room, 0L);
    NEWER(listxattrat, "sub/a", sub, "a", 0, room, 9L);
    NEWER(removexattrat, "sub/a", sub, "a", 0, "user.a");
    NEWER(file_getattr, "sub/a", sub, "a", room, 0L, 0);
    NEWER(file_setattr, "sub/a", sub, "a", room, 0L, 0);
}

SITE by_path(void)
{
    ON(statfs, "sub", "sub", room);
    ON(truncate, "sub/a", "sub/a", 0L);
    ON(setxattr, "sub/a", "sub/a", "user.a", "b", 1L, 0);
    ON(lsetxattr, "sub/a", "sub/a", "user.b", "b", 1L, 0);
    ON(getxattr, "sub/a", "sub/a", "user.a", room, 9L);
    ON(lgetxattr, "sub/a", "sub/a", "user.c", room, 9L);
    ON(listxattr, "sub/a", "sub/a", room, 99L);
    ON(llistxattr, "sub/a", "sub/a", room, 99L);
    ON(removexattr, "sub/a", "sub/a", "user.a");
    ON(lremovexattr, "sub/a", "sub/a", "user.b");
#ifdef SYS_stat
    ON(stat, "sub/a", "sub/a", room);
    ON(lstat, "sub/soft", "sub/soft", room);
    ON(access, "absent", "absent", R_OK);
    ON(readlink, "sub/a", "sub/a", room, 9L);
    ON(getdents, "sub", ON(open, "sub", "sub", O_RDONLY), room, sizeof room);
    ON(mkdir, "sub", "sub", 0700);
    ON(rmdir, "sub", "sub");
    ON(mknod, "fifo", "fifo", S_IFIFO | 0600, 0);
    ON(symlink, "soft", "sub/a", "soft");
    MOVES(link, "sub/a", "hard", "sub/a", "hard");
    MOVES(rename, "hard", "moved", "hard", "moved");
    ON(chmod, "moved", "moved", 0600);
    ON(chown, "moved", "moved", -1, -1);
    ON(lchown, "soft", "soft", -1, -1);
    ON(utime, "moved", "moved", NULL);
    ON(utimes, "moved", "moved", NULL);
    ON(futimesat, "moved", AT_FDCWD, "moved", NULL);
    ON(unlink, "moved", "moved");
#endif
}

/* Copies of a descriptor share its position, in any process. */
SITE at_offsets(void)
{
    struct iovec piece = {room, 7};
    int fd = (int)ON(openat, "data", AT_FDCWD, "data", O_RDWR | O_CREAT, 0600);
    AT(0, write, fd, room, 100L);
    AT(500, pwrite64, fd, room, 10L, 500L);
    AT(100, writev, dup(fd), &piece, 1L);
    lseek(fd, -10, SEEK_END);
    AT(500, read, fd, room, 99L);
    AT(510, read, fd, room, 99L);
    AT(3, preadv, fd, &piece, 1L, 3L, 0L);
    lseek(fd, 20, SEEK_SET);
    AT(20, preadv2, fd, &piece, 1L, -1L, 0L, 0);
    if (fork() == 0)
        _exit(lseek(fd, 40, SEEK_CUR) < 0);
    wait(NULL);
    AT(67, read, fd, room, 1L);
    long fifo = ON(openat, "sub/fifo", AT_FDCWD, "sub/fifo", O_RDWR);
    ON(write, "sub/fifo", fifo, room, 5L);
    ON(read, "sub/fifo", fifo, room, 5L);
    ON(write, "/dev/null", ON(openat, "/dev/null", AT_FDCWD, "/dev/null", O_WRONLY), room, 5L);
}

int main(void)
{
    hold_back_ledger();
    by_descriptor();
    from_a_folder();
    by_path();
    at_offsets();
    return 0;
}
