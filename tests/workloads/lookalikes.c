/*
 * usage: lookalikes THREADS
 * Writes to /dev/null from stacks that look alike from their leaf. Each write's size names its
 * stack.
 */
#include <alloca.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

enum {
    TURNS = 5,
    ROUNDS = 2000,
    HOLE_SIZE = 512,
    LOW_ROAD = 1001,
    HIGH_ROAD = 1002,
    DEEP = 1003,
    DEEP_FRAMES = 600,
    SPARSE = 1004,
};

static int sink;
static char text[SPARSE];

SITE put(size_t size)
{
    if (write(sink, text, size) != (ssize_t)size)
        exit(1);
    STAY();
}

/* The bits of `path` below its highest say where to turn, the lowest first. */
SITE left(size_t path, size_t rest);
SITE right(size_t path, size_t rest);
static void (*const volatile turns[])(size_t path, size_t rest) = {left, right};

static inline __attribute__((always_inline)) void go_on(size_t path, size_t rest)
{
    if (rest > 1)
        turns[rest & 1](path, rest / 2);
    else
        put(path);
}

SITE left(size_t path, size_t rest)
{
    go_on(path, rest);
    __asm__ volatile("nop");
}

SITE right(size_t path, size_t rest)
{
    go_on(path, rest);
    __asm__ volatile("nop; nop");
}

/* Whoever calls it, its callee's frame is at `bottom`. */
SITE levels_out(const char *bottom, size_t size)
{
    char *volatile filler = alloca((size_t)((char *)__builtin_frame_address(0) - bottom));
    (void)filler;
    put(size);
    STAY();
}

SITE high_road(const char *bottom)
{
    levels_out(bottom, HIGH_ROAD);
    STAY();
}

/* The return addresses of the other road survive in its hole. Only a frame pointer differs. */
SITE low_road(const char *bottom)
{
    char hole[HOLE_SIZE];
    __asm__ volatile("" : : "r"(hole));
    levels_out(bottom, LOW_ROAD);
    STAY();
}

static void (*const volatile roads[])(const char *bottom) = {high_road, low_road};

SITE in_handler(int number)
{
    (void)number;
    put(DEEP);
    STAY();
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point. */
SITE descend(int depth)
{
    volatile char padding[220];
    padding[0] = 0;
    if (depth > 1)
        descend(depth - 1);
    else
        raise(SIGUSR1);
    padding[1] = padding[0];
}

SITE leaves_pages_untouched(void)
{
    char hole[600 << 10];
    __asm__ volatile("" : : "r"(hole));
    put(SPARSE);
    STAY();
}

__attribute__((noinline)) void *wander(void *seed)
{
    leaves_pages_untouched();
    stack_t other = {.ss_sp = malloc(1 << 16), .ss_size = 1 << 16};
    sigaltstack(&other, NULL);
    const char *bottom = (char *)__builtin_frame_address(0) - 4 * HOLE_SIZE;
    for (int round = 0; round < ROUNDS; round++) {
        size_t path = 1 << TURNS | (size_t)rand_r(seed) % (1 << TURNS);
        go_on(path, path);
        for (volatile int road = 0; road < 2; road++)
            roads[road](bottom);
        if (round % 100 == 0)
            descend(DEEP_FRAMES);
        /* The recorder gets time to learn, so that it is not all copies of the stack. */
        if (round < 10)
            usleep(10000);
    }
    return other.ss_sp;
}

int main(int argc, char **argv)
{
    enum {
        MOST_THREADS = 16
    };
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    sink = open("/dev/null", O_WRONLY);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler, .sa_flags = SA_ONSTACK}, NULL);
    pthread_t threads[MOST_THREADS];
    unsigned seeds[MOST_THREADS];
    for (long i = 0; i < count && i < MOST_THREADS; i++) {
        seeds[i] = (unsigned)i;
        pthread_create(&threads[i], NULL, wander, &seeds[i]);
    }
    for (long i = 0; i < count && i < MOST_THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
