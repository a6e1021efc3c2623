/* Why the kernel will not take the eBPF program, and what the user can do about it. */
#ifndef RECORD_BPF_REFUSAL_H
#define RECORD_BPF_REFUSAL_H

#include "util/error.h"

#define KERNEL_TYPES "/sys/kernel/btf/vmlinux"

/* What can be told without loading it, which takes a tenth of a second. */
bool bpf_may_be_allowed(struct error *error);

/* Always fails. `cause` is the errno of loading, and `log` the verifier's words, if any. */
bool explain_bpf_refusal(int cause, const char *log, struct error *error);

#endif
