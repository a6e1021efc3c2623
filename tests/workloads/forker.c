/*
 * Forks without end, two deep, with one process running at a time. Each write to /dev/null is one
 * byte longer than the last, so a recording that lacks a call has a gap in its sizes.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static char bytes[1 << 26];
static size_t *size;
static int null;

static void write_next(void)
{
    if (++*size > sizeof bytes || write(null, bytes, *size) < 0)
        exit(1);
}

static void write_in_child(void (*work)(void))
{
    write_next();
    if (fork() == 0) {
        work();
        _exit(0);
    }
    wait(NULL);
    write_next();
}

static void write_in_grandchild(void)
{
    write_in_child(write_next);
}

int main(void)
{
    size = mmap(NULL, sizeof *size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    null = open("/dev/null", O_WRONLY);
    for (;;)
        write_in_child(write_in_grandchild);
}
