/*
 * usage: saver CALLS [crash|fail|background]
 * Writes 1000 bytes CALLS times. It can also end after 5 of them, or leave them to a child.
 */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

__attribute__((noinline)) static void save(int file, long calls)
{
#ifdef DEEP
    char block[64 << 10] = "";
#else
    char block[1000] = "";
#endif
    for (long call = 0; call < calls; call++)
        if (write(file, block, 1000) != 1000)
            exit(9);
}

__attribute__((noinline)) static void checkpoint(long calls)
{
    int file = open("data.out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    if (write(file, "head", 4) != 4)
        exit(9);
    save(file, calls);
    close(file);
}

int main(int argc, char **argv)
{
    const char *ending = argc > 2 ? argv[2] : "";
    if (strcmp(ending, "crash") == 0 || strcmp(ending, "fail") == 0) {
        checkpoint(5);
        return ending[0] == 'c' ? raise(SIGKILL) : 7;
    }
    if (strcmp(ending, "background") == 0) {
        if (fork())
            return 0;
        usleep(500000);
    }
    checkpoint(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return 0;
}
