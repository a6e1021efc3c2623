/* Reads from every shape of stack that unwinding has to get through. */
#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ledger.h"

enum {
    CHILDREN = 12,
    THREADS = 3,
    DEPTH = 40
};

static int zeros;
static char page[4096];

#define READ(size) enter(__func__, "read", size, read(zeros, page, size))

static inline __attribute__((always_inline)) void inlined_helper(void)
{
    READ(3);
}

SITE calls_inlined(void)
{
    inlined_helper();
    STAY();
}

SITE at_the_bottom(void)
{
    READ(5);
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point. */
SITE recurses(int depth)
{
    if (depth)
        recurses(depth - 1);
    else
        at_the_bottom();
    STAY();
}

SITE grows_its_frame(size_t size)
{
    char *buffer = alloca(size);
    enter(__func__, "read", size, read(zeros, buffer, size));
}

/* Both at once make gcc keep the caller's stack pointer in a stack slot. */
SITE realigns_its_frame(size_t size)
{
    _Alignas(256) char aligned[64];
    char *buffer = alloca(size);
    enter(__func__, "read", size, read(zeros, buffer, size));
    enter(__func__, "read", sizeof aligned, read(zeros, aligned, sizeof aligned));
}

SITE beyond_the_dump(void)
{
    char huge[40 << 10];
    enter(__func__, "read", 7, read(zeros, huge, 7));
}

static volatile ssize_t handler_result;

SITE in_handler(int signal_number)
{
    (void)signal_number;
    handler_result = read(zeros, page, 11);
}

SITE gets_signalled(void)
{
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL);
    raise(SIGUSR1);
    enter("in_handler", "read", 11, handler_result);
}

__attribute__((noinline)) void *in_thread(void *unused)
{
    READ(13);
    return unused;
}

SITE in_child(void)
{
    READ(17);
}

SITE after_exec(void)
{
    READ(19);
}

SITE starts_children(const char *self)
{
    fflush(stdout);
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            in_child();
            fflush(stdout);
            execl(self, self, "again", (char *)NULL);
            _exit(1);
        }
    }
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    zeros = open("/dev/zero", O_RDONLY);
    if (argc > 1) {
        after_exec();
        return 0;
    }

    for (size_t round = 1; round <= 3; round++) {
        calls_inlined();
        recurses(DEPTH);
        grows_its_frame(100 * round);
        realigns_its_frame(200 * round);
        gets_signalled();
    }
    beyond_the_dump();

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, in_thread, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    starts_children(argv[0]);
    return 0;
}
