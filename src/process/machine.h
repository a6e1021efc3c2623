/* The recorded machine: its threads, where each has its code, and the means to unwind there. */
#ifndef PROCESS_MACHINE_H
#define PROCESS_MACHINE_H

#include "model/sample.h"
#include "stack/unwind/unwinder.h"

/* A thread is still sampled for a moment after its exit, so the latest ones are kept. */
enum {
    RECENT_EXITS = 256
};

struct mapping_watcher {
    /* Returns the binary to use for the new mapping: its own, or another. May be NULL. */
    struct binary *(*examine)(void *context, struct thread_ids thread, const struct mapping *code);
    /* Whether the thread's memory there holds the binary's own bytes. Likewise. */
    bool (*has_same_code)(void *context, int32_t tid, const struct mapping *code);
    void *context;
};

struct data_mapping {
    int32_t pid;
    uint64_t start; /* 0 if it is yet to be made. */
    uint64_t size;
    uint64_t offset;
    struct slice name;
    bool is_shared_writable;
};

struct data_watcher {
    void (*note)(void *context, struct data_mapping mapping);               /* May be NULL. */
    void (*note_major_fault)(void *context, int32_t pid, uint64_t address); /* Likewise. */
    void *context;
};

/* The members point at each other, so it must not be moved. */
struct machine {
    struct binaries binaries;
    struct unwinder unwinder;
    struct mapping_watcher watcher;
    struct data_watcher data_watcher; /* It takes the place of machine_map_data. */
    struct table threads;             /* tid -> its name */
    struct table processes;           /* pid -> its address space */
    struct table jit_memfds;          /* The inodes of those that are no ELF files. */
    struct address_space kernel;
    uint32_t last_thread; /* Its id in `threads`, if there are any. */
    uint32_t versions;
    uint64_t
        mapping_time; /* Of the latest, for a watcher, if they come as perf's records. Else 0. */
    int32_t exited[RECENT_EXITS];
    size_t exit_count;
};

static inline bool is_memfd(struct slice mapped_name)
{
    return slice_starts(mapped_name, "/memfd:");
}

/* A thread as a sample needs it. Valid until the machine is next called. */
struct thread_view {
    string_id comm;
    const struct address_space *space;
};

/* `unwinds_plainly` is as for unwinder_init. */
void machine_init(struct machine *machine, struct store *store, struct health *health,
                  struct symbol_options symbols, bool unwinds_plainly);
void machine_deinit(struct machine *machine);

/* With `is_made_up`, the child was running already, and inherits nothing. */
void machine_fork(struct machine *machine, struct thread_ids child, struct thread_ids parent,
                  bool is_made_up);
void machine_exec(struct machine *machine, int32_t pid);
void machine_end_thread(struct machine *machine, struct thread_ids ids);
void machine_name_thread(struct machine *machine, int32_t pid, int32_t tid, struct slice comm);

/* These fill in the mapping's binary. Data only takes the place of any code that was there. */
void machine_map_code(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                      struct slice name, const struct file_identity *identity);
/* As a loader maps one. In a perf.data, such a memfd is a binary even if it cannot be found. */
void machine_map_segment(struct machine *machine, struct thread_ids thread, struct mapping mapping,
                         struct slice name, const struct file_identity *identity);
void machine_map_kernel(struct machine *machine, struct mapping mapping, struct slice name,
                        const struct file_identity *identity);
void machine_map_data(struct machine *machine, int32_t pid, struct mapping mapping);

/*
 * For anonymous code at `range`, where a file's may have been before anyone was watching: if it has
 * the bytes that would follow those of the file's mapping `before`, it becomes that file's.
 */
void machine_find_moved_code(struct machine *machine, struct thread_ids thread,
                             struct mapping range, struct mapping before, struct slice name,
                             const struct file_identity *identity);

/* Code that the kernel makes as it runs, at the addresses of `mapping`. */
void machine_map_ksymbol(struct machine *machine, struct mapping mapping, struct slice name);
void machine_unmap_ksymbol(struct machine *machine, struct mapping mapping);

size_t machine_live_processes(const struct machine *machine);

/* Whether any event has named it. */
bool machine_knows_process(const struct machine *machine, int32_t pid);

/* For exits that no event has shown: ends each live process for which `is_running` says no. */
void machine_end_processes(struct machine *machine, bool (*is_running)(int32_t pid));

struct thread_view machine_thread(struct machine *machine, int32_t pid, int32_t tid);

/* Unlike machine_thread, it counts no thread as alive. */
const struct address_space *machine_space(struct machine *machine, int32_t pid);

#endif
