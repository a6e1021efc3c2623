/* Tells the eBPF program what to do at each syscall and request. */
#ifndef RECORD_BPF_WATCHED_H
#define RECORD_BPF_WATCHED_H

#include "record/bpf/protocol.h"
#include "record/recorder.h"

/* Fills the three tables, which must be zeroed, by this machine's numbers. */
void list_watched_calls(struct control *control, const struct record_settings *settings);

#endif
