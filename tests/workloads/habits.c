/* usage: habits NAME... Each wasteful habit has a near miss that is fine. Run it in an empty
 * folder. */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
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

#define HABIT(name) \
    {               \
#name, name \
    }

int main(int argc, char **argv)
{
    /* clang-format off */
    static const struct {
        const char *name;
        void (*run)(void);
    } habits[] = {
        HABIT(tiny_reads), HABIT(buffered_tiny_reads),
        HABIT(tiny_writes), HABIT(tiny_messages),
        HABIT(sync_per_write), HABIT(sync_per_batch),
        HABIT(rereads), HABIT(reads_what_changes),
        HABIT(spins), HABIT(drains_until_eagain),
        HABIT(oversized_buffer), HABIT(large_buffer_for_small_files),
        HABIT(failing_opens), HABIT(a_few_failing_opens),
    };
    /* clang-format on */
    int done = 1;
    for (int argument = 1; argument < argc; argument++) {
        for (size_t i = 0; i < sizeof habits / sizeof *habits; i++) {
            if (strcmp(argv[argument], habits[i].name) == 0) {
                habits[i].run();
                done++;
            }
        }
    }
    return done != argc;
}
