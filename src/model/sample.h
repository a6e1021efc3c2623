/* What perf and ptrace see: samples, and between them the side band. See process/pairing.h. */
#ifndef MODEL_SAMPLE_H
#define MODEL_SAMPLE_H

#include "model/fields.h"
#include "model/store.h"

/* For a pid, tid or cpu that the input does not give. perf itself prints -1. */
#define UNKNOWN_ID INT32_MIN
#define UNKNOWN_TIME UINT64_MAX

struct thread_ids {
    int32_t pid;
    int32_t tid;
};

/* Who did something, when, and from which code. */
struct origin {
    uint64_t time; /* Nanoseconds on the recording's clock. */
    int32_t pid;
    int32_t tid;
    string_id comm;
    stack_id stack;
};

/* Recordings store these numbers. */
enum cpu_mode {
    CPU_MODE_UNKNOWN,
    CPU_MODE_KERNEL,
    CPU_MODE_USER,
    CPU_MODE_HYPERVISOR,
    CPU_MODE_GUEST_KERNEL,
    CPU_MODE_GUEST_USER,
};

/* An entry of a hardware branch stack. */
struct branch {
    uint64_t from;
    uint64_t to;
    uint64_t flags; /* As in the kernel's struct perf_branch_entry. */
    frame_id from_location;
    frame_id to_location;
};

/* Where the processor was. A zeroed one says nothing. */
struct cpu_state {
    uint64_t ip;
    bool has_ip;
    enum cpu_mode mode;
    frame_id location;     /* Of the ip: see model/location.h. */
    struct slice branches; /* struct branch, the latest first, aligned. */
};

struct sample {
    const struct event_type *type;
    struct origin origin;
    int32_t cpu;
    int32_t residue;        /* Of a folded line's period: see util/number.h. */
    uint64_t period;        /* 1 if the input gives none. */
    struct cpu_state state; /* Only from perf.data, and for a sink that takes rows. */
    struct payload payload;

    /* For syscall events: an entry's arguments, or an exit's result in args[0]. */
    const struct syscall *syscall; /* NULL if the table does not have it. */
    uint64_t args[SYSCALL_MAX_ARGS];
    int arg_count; /* 0 if the input has no payload, or its syscall numbers are not known. */

    /*
     * From a recorder that reads the program's memory. At an entry it is the syscall's HIDDEN_ARG,
     * and at an exit the bytes of the messages that the result counts.
     */
    uint64_t hidden;
    bool has_hidden;

    /* The stack dump that was unwound, if any, and its address. Only paths may be taken from it. */
    struct slice dump;
    uint64_t dump_start;

    /* At an entry: its paths, if a recorder read them. Else see the payload. */
    struct slice path_arg;
    struct slice old_path_arg;
    string_id path; /* At the exit of an open or chdir: the whole name, if a recorder found that. */
    string_id peer; /* At an exit, from a recorder that asks sockets. */
};

enum side_band_kind {
    SIDE_BAND_GAP,  /* Events were lost here. It is of no thread. */
    SIDE_BAND_FORK, /* Of a process or a thread. */
    SIDE_BAND_EXEC,
    SIDE_BAND_EXIT,
    SIDE_BAND_DESCRIPTOR, /* A descriptor that no recorded call returned. */
    SIDE_BAND_PEER,       /* The `name` of a descriptor's peer from now on. */
};

enum inherited_state {
    INHERITED_FREE,
    INHERITED_UNTIL_EXEC,
    INHERITED_FOR_GOOD,
};

/* As in perf: what happens to a thread, other than a sample. */
struct side_band {
    enum side_band_kind kind;
    struct thread_ids thread;
    union {
        uint64_t lost_so_far;     /* At a gap in a live recording. */
        struct thread_ids parent; /* At a fork. */
        struct {
            int32_t fd; /* AT_FDCWD is the working folder. */
            enum inherited_state state;
            string_id name; /* Empty if it is not known. */
            uint32_t flags; /* Those of its open, as they are now. */
        } descriptor;
    };
};

/* Takes both in order. Each is valid only during the call, which may come on any one thread. */
struct sample_sink {
    void (*take_sample)(void *context, const struct sample *sample);
    void (*take_side_band)(void *context, const struct side_band *side_band);
    void *context;
};

/* The path that an entry has as its `path_arg` or `old_path_arg`. Empty if it was not copied. */
struct slice copied_path(const struct sample *sample, int position);

#endif
