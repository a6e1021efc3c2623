/* What the parts of the ptrace backend share. */
#ifndef RECORD_PTRACE_TRACER_H
#define RECORD_PTRACE_TRACER_H

#include "record/backend.h"
#include "record/ptrace/arguments.h"
#include "record/ptrace/shared_cpu.h"
#include "record/ptrace/sleeper.h"
#include "record/ptrace/stop.h"
#include "record/ptrace/watch_list.h"

enum {
    STACK_COPY_SIZE = 32 << 10
};

/* A zeroed one is not known, or has ended. */
struct tracee {
    struct thread_ids ids;
    uint32_t renamings; /* The tracer's, when this thread's name was read. */
    struct sleeper sleeper;
    uint64_t stack_end; /* How far up its stack the walks have read, or 0. */

    /* The syscall that it is in, unless `reason` is WATCH_NOT. */
    enum watch_reason reason;
    struct invocation call;
    bool opens_name_file;

    /* The call has failed, but will go on if the tracing alone has woken it. */
    bool is_interrupted;
    int64_t interrupted_result;
    uint64_t interrupted_time;

    bool has_name_file; /* pthread_setname_np writes to another thread's comm in /proc. */
    int32_t name_fd;
};

struct tracer {
    const struct record_job *job;
    struct capture *capture;
    struct memory memory;
    char stack_copy[STACK_COPY_SIZE];
    struct walk walk;
    struct buffer text, other_text;

    struct table tracees;      /* tid -> struct tracee */
    struct table rings;        /* A pid and a descriptor -> struct watched_ring */
    struct table server_ports; /* Of uint16_t: those that something listens on. */
    bool knows_server_ports;
    uint32_t renamings;
    size_t clones_in_flight;
    size_t scheduling_calls_in_flight;
    struct shared_cpu shared_cpu;
};

#endif
