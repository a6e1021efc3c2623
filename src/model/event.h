/* What every source delivers: events, one at a time and in order. */
#ifndef MODEL_EVENT_H
#define MODEL_EVENT_H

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

/* One value of a tracepoint. */
struct field {
    struct slice name;
    struct slice text;
    uint64_t number;
    struct slice items; /* Of an array of numbers, at any alignment. */
    uint8_t item_size;  /* 1, 2, 4 or 8; and 0 if it is no array. */
    bool has_text;
    bool has_number;
    bool is_signed;
    bool is_copy;     /* The number is a pointer, and the text is what the kernel found there. */
    bool is_verbatim; /* Control bytes in the text are its own. */
};

/* Returns false to stop the walk. The field is valid only during the call. */
typedef bool field_visitor(void *context, const struct field *field);

/* A tracepoint's values, still in their source's form, since most are never asked for. */
struct payload {
    struct slice bytes;
    const void *format; /* The source's own. */
    /* Visits the fields in order, never the program's buffer. NULL if there are none. */
    void (*walk)(const struct payload *payload, field_visitor *visit, void *context);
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

enum event_kind {
    EVENT_SAMPLE,
    EVENT_GAP, /* Events were lost here. No other member is set. */
    /*
     * These set the origin's pid and tid. A fork, which may be of a thread, sets the parent's too.
     */
    EVENT_FORK,
    EVENT_EXEC,
    EVENT_THREAD_END,
    /*
     * A descriptor that no recorded call returned. args[0] is its number, or AT_FDCWD for the
     * working folder, args[1] an enum inherited_state, and `path` its name if that is known.
     */
    EVENT_DESCRIPTOR,
};

enum inherited_state {
    INHERITED_FREE,
    INHERITED_UNTIL_EXEC,
    INHERITED_FOR_GOOD,
};

struct event {
    enum event_kind kind;
    int32_t cpu;
    const struct event_type *type;
    struct origin origin;
    int32_t parent_pid;
    int32_t parent_tid;
    uint64_t period; /* 1 if the input gives none. */

    struct cpu_state state; /* Only from perf.data, and for a sink that wants details. */

    /* For syscall events: an entry's arguments, or an exit's result in args[0]. */
    const struct syscall *syscall; /* NULL if the table does not have it. */
    uint64_t args[SYSCALL_MAX_ARGS];
    int arg_count; /* 0 if the input has no payload, or its syscall numbers are not known. */

    /*
     * From a source that can read the program's memory. At an entry it is the syscall's HIDDEN_ARG,
     * and at an exit the bytes of the messages that the result counts.
     */
    uint64_t hidden;
    bool has_hidden;

    struct payload payload;

    /* The stack dump that was unwound, if any, and its address. Only paths may be taken from it. */
    struct slice dump;
    uint64_t dump_start;

    string_id path; /* At the exit of an open or chdir: the whole name, if the source found it. */
    const struct summed *summed; /* Set if the event stands for many. See analysis/profile.h. */
    const struct row *stored;    /* Set by a source that has joined and named its calls already. */
};

struct event_sink {
    /* The event is valid only during the call. Calls never overlap, but the thread may change. */
    void (*take)(void *context, const struct event *event);
    void *context;
    /* If this says no, the events of that type may come without their stacks. NULL for yes. */
    bool (*needs_stack)(void *context, const struct event_type *type);
    /*
     * Names each event that was recorded, with or without samples, if the input says. May be NULL.
     */
    void (*declare)(void *context, struct slice event_name);
    /* Gives a fact about the recording, such as its command line. May be NULL. */
    void (*describe)(void *context, struct slice name, struct slice value);
    /* Parts the inputs that a stored recording was made from. May be NULL. */
    void (*end_input)(void *context);
    bool wants_details; /* See struct row_details. */
};

/* Finds a field by name. Its name and text are valid as long as the payload is. */
bool payload_field(const struct payload *payload, const char *name, struct field *field);

/* The path in an entry of open or chdir, as the kernel copied it. Empty if it did not. */
struct slice copied_path(const struct payload *payload);

#endif
