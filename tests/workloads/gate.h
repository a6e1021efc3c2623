/* Lets a test attach to a workload before it does its work. */
#ifndef TESTS_WORKLOADS_GATE_H
#define TESTS_WORKLOADS_GATE_H

#include <poll.h>
#include <stdio.h>

static inline void announce_gate(void)
{
    fputs("waiting\n", stderr);
}

/* It opens when standard input ends. poll is no I/O call, so none is under way meanwhile. */
static inline int is_gate_open(int milliseconds)
{
    return poll(&(struct pollfd){.events = POLLIN}, 1, milliseconds) > 0;
}

static inline void wait_at_gate(void)
{
    announce_gate();
    while (!is_gate_open(-1))
        continue;
}

#endif
