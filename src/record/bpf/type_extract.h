/*
 * The few of the kernel's types that an eBPF object refers to. libbpf searches all that it is given
 * once for each, which for a whole kernel takes a third of a recording's start.
 */
#ifndef RECORD_BPF_TYPE_EXTRACT_H
#define RECORD_BPF_TYPE_EXTRACT_H

#include <stdbool.h>

struct btf;

/* Writes them as BTF, in which all pointers point at void. If it fails, errno says why. */
bool extract_kernel_types(const struct btf *kernel, const struct btf *of_object, int fd);

#endif
