/* The recorded machine as the records describe it: its threads, and where each has its code. */
#ifndef PROCESS_MACHINE_H
#define PROCESS_MACHINE_H

#include "input/perfdata/format.h"
#include "model/sample.h"
#include "stack/unwind/address_space.h"

/* A thread is still sampled for a moment after its exit, so the latest ones are kept. */
enum {
    RECENT_EXITS = 256
};

struct mapping_watcher {
    /* Returns the binary to use for the new mapping: its own, or another. May be NULL. */
    struct binary *(*examine)(void *context, int32_t tid, const struct mapping *code);
    void *context;
};

struct machine {
    struct binaries *binaries;
    struct mapping_watcher watcher;
    struct table threads;   /* tid -> its name */
    struct table processes; /* pid -> its address space */
    struct address_space kernel;
    uint32_t last_thread; /* Its id in `threads`, if there are any. */
    uint32_t versions;
    int32_t exited[RECENT_EXITS];
    size_t exit_count;
};

/* A thread as a sample needs it. Valid until the machine is next called. */
struct thread_view {
    string_id comm;
    const struct address_space *space;
};

/* How a fork or exit record starts. A comm record names no parent, so it stands as its own. */
struct task_ids {
    int32_t pid, parent_pid;
    int32_t tid, parent_tid;
};

bool task_ids_parse(const struct record *record, struct task_ids *ids);

void machine_init(struct machine *machine, struct binaries *binaries);
void machine_deinit(struct machine *machine);

/* Each takes the record that it is named after, and returns false if that is too short. */
bool machine_take_mmap(struct machine *machine, const struct record *record);
bool machine_take_comm(struct machine *machine, const struct record *record);
bool machine_take_fork(struct machine *machine, const struct record *record);
bool machine_take_exit(struct machine *machine, const struct record *record);

/* The same without records. The mapping's binary is filled in here. */
void machine_fork(struct machine *machine, struct task_ids ids);
void machine_exec(struct machine *machine, int32_t pid);
void machine_end_thread(struct machine *machine, struct thread_ids ids);
void machine_name_thread(struct machine *machine, int32_t pid, int32_t tid, struct slice comm);
void machine_map_code(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                      struct slice name, const struct file_identity *identity);

size_t machine_live_processes(const struct machine *machine);

struct thread_view machine_thread(struct machine *machine, int32_t pid, int32_t tid);

#endif
