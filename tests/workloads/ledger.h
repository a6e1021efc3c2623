/* What the workloads share. Each prints one line for each call: "FUNCTION SYSCALL SIZE RESULT". */
#ifndef TESTS_WORKLOADS_LEDGER_H
#define TESTS_WORKLOADS_LEDGER_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

/* A function whose frame the tests look for. */
#define SITE __attribute__((noinline)) void

/* After a call, this keeps it from becoming a jump that leaves no frame. */
#define STAY() __asm__ volatile("")

static inline void require(int condition)
{
    if (!condition)
        abort();
}

static inline void enter(const char *function, const char *syscall, size_t size, ssize_t result)
{
    printf("%s %s %zu %zd\n", function, syscall, size, result);
}

struct named_site {
    const char *name;
    void (*run)(void);
};

#define NAMED(site) \
    {               \
#site, site \
    }

/* Runs those that the arguments name, from a list that ends with NULL. Returns an exit status. */
static inline int run_named(const struct named_site *sites, int argc, char **argv)
{
    for (int argument = 1; argument < argc; argument++) {
        const struct named_site *site = sites;
        while (site->name && strcmp(site->name, argv[argument]) != 0)
            site++;
        if (!site->name)
            return 2;
        site->run();
    }
    return 0;
}

#endif
