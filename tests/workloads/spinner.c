/* Spends its time in the vdso, in the kernel, and in calls of its own. */
#include <time.h>
#include <unistd.h>

#include "ledger.h"

SITE asks_the_time(void)
{
    struct timespec now;
    for (int i = 0; i < 100; i++)
        clock_gettime(CLOCK_MONOTONIC, &now);
}

SITE asks_the_kernel(void)
{
    for (int i = 0; i < 20; i++)
        getppid();
    STAY();
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 8) {
        asks_the_time();
        asks_the_kernel();
    }
    return 0;
}
