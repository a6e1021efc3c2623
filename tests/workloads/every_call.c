/*
 * Makes every I/O syscall, with short reads, failures, threads, forks and reused descriptors, in
 * an empty working folder. Its ledger has a fifth and a sixth column: the files read and written.
 * With the argument "wait", it first waits at the gate.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gate.h"
#include "ledger.h"

enum {
    THREADS = 3,
    ROUNDS = 20,
    INHERITED = 40,
    NONE = 0
};

static char page[4096];
static struct iovec pieces[] = {{page, 30}, {page + 30, 12}};

static void note(const char *function, const char *syscall, size_t size, long result,
                 const char *source, const char *target)
{
    printf("%s %s %zu %ld %s %s\n", function, syscall, size, result < 0 ? -errno : result, source,
           target);
}

/* `size` is NONE for calls whose entry has no size. */
#define IO(name, size, source, target, ...) \
    note(__func__, #name, size, syscall(SYS_##name, __VA_ARGS__), source, target)
#define READS(name, size, file, ...) IO(name, size, file, "-", __VA_ARGS__)
#define WRITES(name, size, file, ...) IO(name, size, "-", file, __VA_ARGS__)

static int create(const char *path, int flags)
{
    return open(path, O_RDWR | O_CREAT | flags, 0600);
}

SITE writes_a_file(void)
{
    int fd = creat("data", 0600);
    WRITES(write, 100, "data", fd, page, 100L);
    WRITES(pwrite64, 50, "data", fd, page, 50L, 200L);
    WRITES(writev, NONE, "data", fd, pieces, 2L);
    WRITES(pwritev, NONE, "data", fd, pieces, 2L, 300L, 0L);
    WRITES(pwritev2, NONE, "data", fd, pieces, 1L, 400L, 0L, 0L);
    READS(read, 9, "data", fd, page, 9L);
    close(fd);
}

SITE reads_a_file(void)
{
    int fd = open(".//data", O_RDONLY);
    READS(readv, NONE, "data", fd, pieces, 2L);
    READS(read, sizeof page, "data", fd, page, sizeof page);
    READS(read, sizeof page, "data", fd, page, sizeof page);
    READS(pread64, 100, "data", fd, page, 100L, 400L);
    READS(preadv, NONE, "data", fd, pieces, 2L, 0L, 0L);
    READS(preadv2, NONE, "data", fd, pieces, 2L, 420L, 0L, 0L);
    close(fd);
    READS(read, 5, "[fd_77]", 77, page, 5L);
}

SITE syncs(void)
{
    int fd = create("data", 0);
    void *mapped = mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0);
    WRITES(fsync, NONE, "data", fd);
    WRITES(fdatasync, NONE, "data", fd);
    WRITES(sync_file_range, NONE, "data", fd, 0L, 10L, 0L);
    WRITES(syncfs, NONE, "data", fd);
    WRITES(msync, NONE, "[no_file]", mapped, 1L, MS_ASYNC);
    WRITES(sync, NONE, "[no_file]", 0);
    close(fd);
}

SITE uses_sockets(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = "socket"};
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    int client = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    if (bind(listener, (void *)&address, sizeof address) || listen(listener, 1) ||
        connect(client, (void *)&address, sizeof address))
        exit(1);
    int server = accept4(listener, NULL, NULL, SOCK_NONBLOCK);

    struct mmsghdr messages[2] = {{.msg_hdr = {.msg_iov = pieces, .msg_iovlen = 2}},
                                  {.msg_hdr = {.msg_iov = pieces, .msg_iovlen = 1}}};
    READS(recvfrom, 64, "[socket]", server, page, 64L, 0L, NULL, NULL);
    WRITES(sendto, 21, "[socket]", client, page, 21L, 0L, NULL, 0L);
    READS(recvfrom, 64, "[socket]", server, page, 64L, 0L, NULL, NULL);
    WRITES(sendmsg, NONE, "[socket]", client, &messages[0].msg_hdr, 0L);
    READS(recvmsg, NONE, "[socket]", server, &messages[0].msg_hdr, 0L);
    WRITES(sendmmsg, NONE, "[socket]", client, messages, 2L, 0L);
    READS(recvmmsg, NONE, "[socket]", server, messages, 2L, 0L, NULL);
    close(server);
    close(client);
    close(listener);
}

SITE copies(void)
{
    int first[2];
    int second[2];
    int from = open("data", O_RDONLY);
    int to = create("copy", 0);
    if (pipe(first) || pipe(second))
        exit(1);
    IO(sendfile, 40, "data", "copy", to, from, NULL, 40L);
    IO(splice, 60, "data", "[pipe]", from, NULL, first[1], NULL, 60L, 0L);
    IO(tee, 1000, "[pipe]", "[pipe]", first[0], second[1], 1000L, 0L);
    IO(vmsplice, NONE, "[pipe]", "[pipe]", first[1], pieces, 2L, 0L);
    IO(copy_file_range, 9000, "data", "copy", from, NULL, to, NULL, 9000L, 0L);
    READS(read, 500, "[pipe]", second[0], page, 500L);
    syscall(SYS_close_range, from, second[1], 0);
}

SITE uses_nameless_files(void)
{
    int counter = eventfd(1, 0);
    READS(read, 8, "[eventfd]", counter, page, 8L);
    close(counter);
    int memory = memfd_create("scratch", 0);
    WRITES(write, 33, "[memfd]", memory, page, 33L);
    close(memory);
}

SITE copies_descriptors(void)
{
    int one = create("one", 0);
    int two = create("two", 0);
    int copy = dup(one);
    int high = fcntl(two, F_DUPFD, 30);
    dup2(one, two);
    close(one);
    WRITES(write, 1, "one", copy, page, 1L);
    WRITES(write, 2, "one", two, page, 2L);
    WRITES(write, 4, "two", high, page, 4L);
    dup3(high, copy, O_CLOEXEC);
    WRITES(write, 8, "two", copy, page, 8L);
    close(copy);
    close(two);
    close(high);
}

SITE changes_folders(void)
{
    mkdir("sub", 0700);
    int top = open(".", O_RDONLY);
    int sub = open("sub/", O_RDONLY);
    int files[3] = {openat(sub, "a", O_WRONLY | O_CREAT, 0600)};
    if (chdir("sub") != 0)
        exit(1);
    struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0600};
    files[1] = (int)syscall(SYS_openat2, AT_FDCWD, "b", &how, sizeof how);
    if (fchdir(top) != 0)
        exit(1);
    files[2] =
        create("a_name_of_which_the_kernel_keeps_no_more_than_the_first_63_bytes_and_some_dots", 0);

    WRITES(write, 5, "sub/a", files[0], page, 5L);
    WRITES(write, 6, "sub/b", files[1], page, 6L);
    WRITES(write, 7, "a_name_of_which_the_kernel_keeps_no_more_than_the_first_63_byte...", files[2],
           page, 7L);
    syscall(SYS_close_range, top, files[2], 0);
}

static int shared_file;

/* The threads race for the same few descriptor numbers. */
__attribute__((noinline)) void *in_thread(void *name)
{
    for (size_t size = 1; size <= ROUNDS; size++) {
        int fd = create(name, 0);
        WRITES(write, size, name, fd, page, size);
        WRITES(write, 3, "shared", shared_file, page, 3L);
        close(fd);
    }
    return NULL;
}

SITE starts_threads(void)
{
    static char names[THREADS][8] = {"t0", "t1", "t2"};
    pthread_t threads[THREADS];
    shared_file = create("shared", 0);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, in_thread, names[i]);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    close(shared_file);
}

SITE after_exec(void)
{
    WRITES(write, 11, "kept", INHERITED, page, 11L);
    WRITES(write, 12, "[fd_41]", INHERITED + 1, page, 12L);
}

SITE forks(const char *self)
{
    int parents = create("parents", 0);
    dup2(create("kept", 0), INHERITED);
    dup3(parents, INHERITED + 1, O_CLOEXEC);
    fflush(stdout);
    if (fork() == 0) {
        WRITES(write, 13, "parents", parents, page, 13L);
        close(parents);
        WRITES(write, 14, "childs", create("childs", 0), page, 14L);
        fflush(stdout);
        execl(self, self, "again", (char *)NULL);
        _exit(1);
    }
    wait(NULL);
    WRITES(write, 15, "parents", parents, page, 15L);
}

int main(int argc, char **argv)
{
    static char ledger[1 << 16];
    setvbuf(stdout, ledger, _IOFBF, sizeof ledger);
    if (argc > 1 && strcmp(argv[1], "again") == 0) {
        after_exec();
        return 0;
    }
    if (argc > 1)
        wait_at_gate();

    /* Closing them shows that these numbers are free, so that those of the pipes can be deduced. */
    for (int fd = 3; fd < 12; fd++)
        close(fd);
    writes_a_file();
    reads_a_file();
    syncs();
    uses_sockets();
    copies();
    uses_nameless_files();
    copies_descriptors();
    changes_folders();
    starts_threads();
    forks(argv[0]);
    return 0;
}
