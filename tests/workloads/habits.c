/* usage: habits NAME... Each wasteful habit has a near miss that is fine. Run it in an empty
 * folder. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

enum {
    OFTEN = 1000,
    BLOCK = 4096,
};

static char bytes[1 << 20];

/* A macro, so that the habit itself is the caller. */
#define MUST(call) ((call) < 0 ? exit(1) : (void)0)

static int file_of_size(const char *name, size_t size)
{
    int fd = open(name, O_RDWR | O_CREAT, 0600);
    MUST(ftruncate(fd, (off_t)size));
    return fd;
}

static const char *numbered(const char *stem, int number)
{
    static char name[32];
    snprintf(name, sizeof name, "%s%d", stem, number);
    return name;
}

static void make_pair(int ends[2])
{
    MUST(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends));
}

SITE tiny_reads(void)
{
    int fd = file_of_size("data", sizeof bytes);
    for (int i = 0; i < OFTEN; i++)
        MUST(read(fd, bytes, 16));
}

SITE buffered_tiny_reads(void)
{
    FILE *file = fdopen(file_of_size("data", sizeof bytes), "r");
    while (fread(bytes, 16, 1, file) == 1)
        continue;
}

SITE tiny_writes(void)
{
    FILE *log = fopen("log", "w");
    for (int i = 0; i < OFTEN; i++) {
        fprintf(log, "line %4d\n", i);
        MUST(fflush(log));
    }
}

SITE reports_each_file(void)
{
    for (int i = 0; i < OFTEN; i++) {
        close(file_of_size(numbered("file", i), 0));
        MUST(dprintf(STDOUT_FILENO, "%d is done\n", i));
    }
}

/* Each message waits for its answer, and a counter takes 8 bytes and no more. */
SITE tiny_messages(void)
{
    int ends[2];
    make_pair(ends);
    int counter = eventfd(0, 0);
    for (int i = 0; i < 2 * OFTEN; i++) {
        MUST(write(ends[i % 2], bytes, 10));
        MUST(read(ends[1 - i % 2], bytes, 10));
        MUST(eventfd_write(counter, 1));
    }
}

static inline __attribute__((always_inline)) void write_and_sync(size_t size, int writes_per_sync)
{
    int fd = file_of_size("journal", 0);
    for (int i = 0; i < 20 * writes_per_sync; i++) {
        MUST(write(fd, bytes, size));
        if ((i + 1) % writes_per_sync == 0)
            MUST(fdatasync(fd));
    }
}

SITE sync_per_write(void)
{
    write_and_sync(100, 1);
}

SITE sync_per_batch(void)
{
    write_and_sync(BLOCK, 16);
}

static inline __attribute__((always_inline)) void load(const char *name)
{
    int fd = open(name, O_RDONLY);
    MUST(read(fd, bytes, BLOCK));
    close(fd);
}

SITE rereads(void)
{
    file_of_size("settings", BLOCK);
    for (int i = 0; i < 50; i++)
        load("settings");
}

SITE reads_what_changes(void)
{
    int fd = file_of_size("settings", BLOCK);
    for (int i = 0; i < 50; i++) {
        MUST(pwrite(fd, bytes, BLOCK, 0));
        load("settings");
        load("/proc/self/stat");
    }
}

SITE spins(void)
{
    int ends[2];
    make_pair(ends);
    for (int i = 0; i < OFTEN; i++)
        if (read(ends[0], bytes, BLOCK) >= 0 || errno != EAGAIN)
            exit(1);
}

/* As edge-triggered loops must. */
SITE drains_until_eagain(void)
{
    int ends[2];
    make_pair(ends);
    for (int i = 0; i < OFTEN; i++) {
        MUST(write(ends[1], bytes, BLOCK));
        MUST(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, -1));
        while (read(ends[0], bytes, BLOCK) > 0)
            continue;
    }
}

SITE oversized_buffer(void)
{
    int ends[2];
    make_pair(ends);
    for (int i = 0; i < 100; i++) {
        MUST(write(ends[1], bytes, 300));
        MUST(read(ends[0], bytes, sizeof bytes));
    }
}

/* As cat does: one buffer for files of any size. */
SITE large_buffer_for_small_files(void)
{
    for (int i = 0; i < 100; i++) {
        char name[16];
        snprintf(name, sizeof name, "file%d", i);
        int fd = file_of_size(name, 300);
        while (read(fd, bytes, sizeof bytes) > 0)
            continue;
        close(fd);
    }
}

static inline __attribute__((always_inline)) void probe(int count)
{
    for (int i = 0; i < count; i++)
        if (open("absent", O_RDONLY) >= 0)
            exit(1);
}

SITE failing_opens(void)
{
    probe(200);
}

SITE a_few_failing_opens(void)
{
    probe(20);
}

SITE failing_lookups(void)
{
    for (int i = 0; i < OFTEN; i++)
        if (access(numbered("absent", i), R_OK) == 0)
            exit(1);
}

/* As git does, in each folder that it walks. */
SITE checks_for_a_rare_file(void)
{
    for (int i = 0; i < OFTEN; i++) {
        MUST(mkdir(numbered("folder", i), 0700));
        for (int look = 0; look < 2; look++)
            MUST(access(numbered("folder", i), R_OK));
        if (open(numbered("ignore", i), O_RDONLY) >= 0)
            exit(1);
    }
}

SITE repeated_lookup(void)
{
    file_of_size("settings", 1);
    for (int i = 0; i < OFTEN; i++)
        MUST(access("settings", R_OK));
}

/* Each visit has a stack of its own. NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) void visit(int depth, const char *path)
{
    if (access(path, R_OK) < -1 || !depth)
        return;
    visit(depth - 1, path);
    visit(depth - 1, path);
    STAY();
}

SITE lookups_in_a_recursion(void)
{
    file_of_size("settings", 1);
    visit(9, "settings");
}

SITE checks_the_folder_of_each_file(void)
{
    MUST(mkdir("out", 0700));
    for (int i = 0; i < OFTEN; i++) {
        MUST(access("out", W_OK));
        close(file_of_size(numbered("out/", i), 0));
    }
}

SITE looks_at_what_changes(void)
{
    int fd = file_of_size("log", 0);
    for (int i = 0; i < OFTEN; i++) {
        MUST(write(fd, bytes, BLOCK));
        MUST(access("log", R_OK));
        MUST(fstat(fd, &(struct stat){0}));
    }
}

SITE reopens(void)
{
    for (int i = 0; i < OFTEN; i++) {
        int fd = open("log", O_WRONLY | O_CREAT | O_APPEND, 0600);
        MUST(write(fd, bytes, BLOCK));
        close(fd);
    }
}

SITE opens_a_new_file_each_time(void)
{
    for (int i = 0; i < OFTEN; i++) {
        close(file_of_size("draft", 0));
        MUST(rename("draft", "final"));
    }
}

static inline __attribute__((always_inline)) void scan(int passes, size_t size)
{
    int fd = file_of_size("table", size);
    for (int i = 0; i < passes; i++) {
        lseek(fd, 0, SEEK_SET);
        while (read(fd, bytes, BLOCK) > 0)
            continue;
    }
}

SITE rescans(void)
{
    scan(52, 4 * BLOCK);
}

SITE reads_in_two_passes(void)
{
    scan(2, sizeof bytes);
}

static inline __attribute__((always_inline)) void write_through(size_t size)
{
    int fd = open("journal", O_WRONLY | O_CREAT | O_DSYNC, 0600);
    for (int i = 0; i < 20; i++)
        MUST(write(fd, bytes, size));
}

SITE synchronous_writes(void)
{
    write_through(100);
}

SITE large_synchronous_writes(void)
{
    write_through(16 * BLOCK);
}

/* A child answers each message with as many bytes. */
static inline __attribute__((always_inline)) void ask_echo(size_t size, int times)
{
    int ends[2];
    MUST(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
    if (fork() == 0) {
        close(ends[0]);
        for (ssize_t got; (got = read(ends[1], bytes, 2 * BLOCK)) > 0;)
            MUST(write(ends[1], bytes, (size_t)got));
        _exit(0);
    }
    for (int i = 0; i < times; i++) {
        MUST(write(ends[0], bytes, size));
        MUST(read(ends[0], bytes, 2 * BLOCK));
    }
    close(ends[0]);
    wait(NULL);
}

SITE round_trips(void)
{
    ask_echo(20, OFTEN);
}

SITE batched_round_trips(void)
{
    ask_echo(2 * BLOCK, 200);
}

static inline __attribute__((always_inline)) void read_cold(off_t stride)
{
    enum {
        BLOCKS = 2048
    };
    int fd = file_of_size("table", 0);
    for (size_t written = 0; written < BLOCKS * BLOCK; written += sizeof bytes)
        MUST(write(fd, bytes, sizeof bytes));
    MUST(fsync(fd));
    posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
    posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
    for (off_t i = 1; i <= 200; i++)
        MUST(pread(fd, bytes, BLOCK, i * stride % BLOCKS * BLOCK));
}

SITE random_reads(void)
{
    read_cold(773);
}

SITE cold_reads_in_order(void)
{
    read_cold(1);
}

int main(int argc, char **argv)
{
    /* clang-format off */
    static const struct named_site habits[] = {
        NAMED(tiny_reads), NAMED(buffered_tiny_reads),
        NAMED(tiny_writes), NAMED(tiny_messages), NAMED(reports_each_file),
        NAMED(sync_per_write), NAMED(sync_per_batch),
        NAMED(rereads), NAMED(reads_what_changes),
        NAMED(spins), NAMED(drains_until_eagain),
        NAMED(oversized_buffer), NAMED(large_buffer_for_small_files),
        NAMED(failing_opens), NAMED(a_few_failing_opens),
        NAMED(failing_lookups), NAMED(checks_for_a_rare_file),
        NAMED(repeated_lookup), NAMED(looks_at_what_changes),
        NAMED(lookups_in_a_recursion), NAMED(checks_the_folder_of_each_file),
        NAMED(reopens), NAMED(opens_a_new_file_each_time),
        NAMED(rescans), NAMED(reads_in_two_passes),
        NAMED(synchronous_writes), NAMED(large_synchronous_writes),
        NAMED(round_trips), NAMED(batched_round_trips),
        NAMED(random_reads), NAMED(cold_reads_in_order),
        {NULL, NULL},
    };
    /* clang-format on */
    return run_named(habits, argc, argv);
}
