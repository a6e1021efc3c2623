/* Tells the eBPF program what to do at each syscall. */
#ifndef RECORD_BPF_WATCHED_H
#define RECORD_BPF_WATCHED_H

#include "record/bpf/protocol.h"

/* Fills a zeroed table, by this machine's numbers. */
void list_watched_calls(struct watched_call watched[SYSCALL_NUMBER_LIMIT]);

#endif
