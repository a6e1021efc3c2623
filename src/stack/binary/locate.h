/* Finds the files behind a recording's binaries on this machine. */
#ifndef STACK_BINARY_LOCATE_H
#define STACK_BINARY_LOCATE_H

#include "stack/binary/debuginfod.h"
#include "stack/binary/elf_file.h"

enum {
    MAX_SYMBOL_LIST_SIZE = 256 << 20
};

/* What a recording knows of a file. Members that it does not know are 0. */
struct file_identity {
    uint64_t inode;
    uint64_t generation;
    uint32_t major;
    uint32_t minor;
    struct build_id build_id;
    int32_t pid;       /* Of a perf map: its process, whose id in a container is another. */
    uint32_t revision; /* How often a live recording has seen it written over. */
    uint64_t stamp;    /* Its file_stamp at the moment when it was mapped. */
};

/* A file that was opened while it was mapped. */
struct held_file {
    int fd;         /* Borrowed. -1 if there is none, or if no descriptor could be spared for it. */
    uint64_t stamp; /* Its file_stamp then; 0 if it was never opened. */
};

bool was_written_over(struct held_file held);

struct wanted_file {
    const char *path;
    const char *symfs; /* The folder that stands for the recorded machine's root, or NULL. */
    struct file_identity identity;
    bool is_same_release; /* The recording names the running kernel's release. */
    bool is_live;         /* As in struct symbol_options. */
    struct held_file held;
    int root_fd;                /* The root of its container, or -1. */
    struct debuginfod *servers; /* NULL if none may be asked. */
    struct health *health;
};

/* In the container, or under --symfs. -1 also if there is neither. */
int open_in_recorded_root(const struct wanted_file *wanted, const char *path);

/* A file of perf's build-id cache, such as "/elf"; or -1. */
int open_in_perf_cache(const struct build_id *id, const char *name);

/* The recorded kernel's list of symbols, or -1. */
int open_kallsyms(const struct wanted_file *wanted);

/* Whether the file has the build id; or, if none is known, the inode number. */
bool is_certainly_file(int fd, const struct file_identity *identity);

/* Whether a file is at the path, and its inode does not show that it is another. */
bool is_file_at(const char *path, const struct file_identity *identity);

/* Each returns NULL or false if there is no such file. */

/* `*has_changed` is set if a file is at the path, but is not the recorded one. */
struct elf_file *locate_binary(const struct wanted_file *wanted, bool *has_changed);
struct elf_file *locate_vdso(const struct wanted_file *wanted);
bool read_perf_map(const struct wanted_file *wanted, struct buffer *text);
bool read_jitdump(const struct wanted_file *wanted, struct buffer *contents);

/* All that are under --symfs, if they are few. perf.data lacks a process's pid in its container. */
bool read_other_perf_maps(const struct wanted_file *wanted, struct buffer *text);

#endif
