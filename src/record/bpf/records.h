/* Acts on the ring's records: calls become operations, and the rest keeps the machine up to date.
 */
#ifndef RECORD_BPF_RECORDS_H
#define RECORD_BPF_RECORDS_H

#include "record/bpf/requests.h"
#include "record/bpf/stack_slots.h"

/* The capture's machine is told of processes only, each as its first thread. */
struct records {
    struct capture *capture;
    struct file_names names;
    struct stack_slots stacks;
    struct requests requests;
    const struct syscall *fault_kinds[2]; /* For what is fetched, and what is dirtied. */
    struct table threads;                 /* By tid. */
    int32_t last_tid;
    uint32_t last_thread;
    uint64_t calls; /* And the other events that the kernel counts, as far as they have arrived. */
};

void records_init(struct records *records, struct capture *capture, const struct program *program);
void records_finish(struct records *records); /* After the last record. */
void records_deinit(struct records *records);

/* For a process whose mappings have come from /proc. */
void records_find_runtimes(struct records *records, int32_t pid, uint64_t image);

/* `record` is aligned to 8 bytes. */
void records_take(struct records *records, struct slice record);

#endif
