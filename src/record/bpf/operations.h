/* Makes operations of the kernel's records, and hands them to the sender. */
#ifndef RECORD_BPF_OPERATIONS_H
#define RECORD_BPF_OPERATIONS_H

#include "record/backend.h"
#include "record/bpf/file_names.h"

struct reported_thread {
    int32_t pid;
    string_id comm;
    struct name_slots slots;
};

/* All that the record of a call or a request says, but for its stack, its time and its result. */
struct operation start_operation(struct file_names *names, struct reported_thread *thread,
                                 const struct call_record *call);

/* Sets the result, and the bytes that it gives. */
void end_operation(struct operation *operation, int64_t result);

/* Takes a slot's file for the operation's own. */
void take_file_in_slot(struct operation *operation, const struct file_names *names,
                       struct name_slots *slots, uint32_t slot);

/* It counts as one event of the capture's health. */
void send_operation(struct capture *capture, const struct operation *operation);

#endif
