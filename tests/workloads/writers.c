/*
 * usage: writers THREADS CALLS FILE [MICROSECONDS]
 * Starts threads, this far apart, which wait at the gate and then each write 3 bytes CALLS times.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gate.h"

static long calls;
static int file;

__attribute__((noinline)) void *write_at_full_speed(void *unused)
{
    while (!is_gate_open(-1))
        continue;
    for (long call = 0; call < calls; call++)
        if (write(file, "abc", 3) != 3)
            exit(1);
    return unused;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    calls = strtol(argv[2], NULL, 10);
    char name_on_stack[256];
    snprintf(name_on_stack, sizeof name_on_stack, "%s", argv[3]);
    file = open(name_on_stack, O_WRONLY | O_CREAT | O_APPEND, 0600);
    announce_gate();
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, write_at_full_speed, NULL) != 0)
            return 1;
        if (argc > 4)
            usleep((useconds_t)strtol(argv[4], NULL, 10));
    }
    /* The process goes on without its first thread. */
    syscall(SYS_exit, 0);
}
