/*
 * Lets the eBPF program call bpf_rdonly_cast, which Linux has from 6.2. libbpf 1.1 cannot link it:
 * where the kernel lacks a function, it searches the modules, and fails without CAP_SYS_ADMIN.
 */
#ifndef RECORD_BPF_CASTS_H
#define RECORD_BPF_CASTS_H

#include "util/buffer.h"

struct btf;

/*
 * Completes the calls in the bytes of an object that has not been opened. Returns the program's
 * `word_type`; or 0 if this kernel has no casts, and the calls must stay out of reach.
 */
uint32_t link_casts(struct buffer *object, const struct btf *kernel);

#endif
