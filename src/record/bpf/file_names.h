/*
 * Turns the kernel's paths into the names of files.
 *
 * The kernel's path has its links followed, where the other recorders know a file by the name that
 * it was opened by. So that name is kept for each opening, and holds until the file is renamed.
 */
#ifndef RECORD_BPF_FILE_NAMES_H
#define RECORD_BPF_FILE_NAMES_H

#include "model/store.h"
#include "record/bpf/protocol.h"
#include "util/buffer.h"

struct named_file {
    struct opening opening;
    uint64_t top;
    uint64_t open_count; /* The recording's, when the name was last looked up. */
    string_id path;      /* The kernel's. */
    string_id name;      /* An argument's is joined to its folder's already. */
    string_id peer;
    bool is_stream;
    bool is_tmpfile;
    bool is_working_folder;
};

/* One thread's. A zeroed one is empty. */
struct name_slots {
    struct named_file files[NAME_SLOTS];
    struct buffer pieces; /* Of a long path. */
};

struct file_names {
    struct store *store;
    struct table openings;     /* The address of an opening -> its alias */
    struct table folders;      /* pid -> the alias of its working folder */
    struct table server_ports; /* Of uint16_t: see struct listener_record. */
    uint64_t open_count;
    struct buffer path, name;
};

void file_names_init(struct file_names *names, struct store *store);
void file_names_deinit(struct file_names *names);

void file_names_take(struct file_names *names, struct name_slots *slots, int32_t pid,
                     const struct name_record *record, struct slice text);

string_id file_names_in_slot(const struct file_names *names, struct name_slots *slots,
                             uint32_t slot);

/* Call it at each open. Returns the path that was asked for; empty if that is not known. */
string_id file_names_open(struct file_names *names, struct name_slots *slots, int32_t result);

void file_names_chdir(struct file_names *names, struct name_slots *slots, int32_t pid, int32_t fd);
void file_names_fork(struct file_names *names, int32_t parent_pid, int32_t pid);

void file_names_take_peer(struct file_names *names, struct name_slots *slots,
                          const struct peer_record *record);
void file_names_take_listener(struct file_names *names, const struct listener_record *record);

#endif
