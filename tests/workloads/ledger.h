/* What the workloads share. Each prints one line for each call: "FUNCTION SYSCALL SIZE RESULT". */
#ifndef TESTS_WORKLOADS_LEDGER_H
#define TESTS_WORKLOADS_LEDGER_H

#include <stdio.h>
#include <sys/types.h>

/* A function whose frame the tests look for. */
#define SITE __attribute__((noinline)) void

/* After a call, this keeps it from becoming a jump that leaves no frame. */
#define STAY() __asm__ volatile("")

static inline void enter(const char *function, const char *syscall, size_t size, ssize_t result)
{
    printf("%s %s %zu %zd\n", function, syscall, size, result);
}

#endif
