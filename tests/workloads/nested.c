/* usage: nested CALLS. Writes a byte to /dev/null that often, from a stack of 35 frames. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ledger.h"

enum {
    OWN_FRAMES = 30 /* The others are main's, write's and those that start a program. */
};

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the point. */
SITE nest(int depth, int sink, long calls)
{
    volatile char locals[100];
    locals[0] = 0;
    if (depth > 1)
        nest(depth - 1, sink, calls);
    for (long call = 0; depth == 1 && call < calls; call++)
        if (write(sink, "a", 1) != 1)
            exit(1);
    locals[1] = locals[0];
}

int main(int argc, char **argv)
{
    nest(OWN_FRAMES, open("/dev/null", O_WRONLY), argc > 1 ? strtol(argv[1], NULL, 10) : 0);
    return 0;
}
