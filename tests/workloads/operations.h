/* A ledger with one line for each operation, in the columns of tests/e2e/operations.py. */
#ifndef TESTS_WORKLOADS_OPERATIONS_H
#define TESTS_WORKLOADS_OPERATIONS_H

#include <errno.h>
#include <stdlib.h>

#include "ledger.h"

enum {
    NO_OFFSET = -1
};

/* `result` is minus the errno for a failure. A name of "-" is none. */
#define NOTE(kind, result, file, source, offset) \
    printf("%s %s %ld %s %s %ld\n", __func__, kind, (long)(result), file, source, (long)(offset))

/* The ledger must not be written from inside a function that it lists. */
static inline void hold_back_ledger(void)
{
    static char ledger[1 << 18];
    setvbuf(stdout, ledger, _IOFBF, sizeof ledger);
}

static inline long checked(long result)
{
    if (result < 0) {
        perror("the workload failed");
        exit(1);
    }
    return result;
}

#endif
