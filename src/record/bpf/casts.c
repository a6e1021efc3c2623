#include "record/bpf/casts.h"

#include <bpf/btf.h>
#include <linux/bpf.h>

#include "record/bpf/protocol.h"

uint32_t link_casts(struct buffer *object, const struct btf *kernel)
{
    int32_t function = btf__find_by_name_kind(kernel, "bpf_rdonly_cast", BTF_KIND_FUNC);
    int32_t type = btf__find_by_name_kind(kernel, "timespec64", BTF_KIND_STRUCT);
    if (function < 0 || type < 0)
        return 0;
    const struct bpf_insn unlinked = {.code = BPF_JMP | BPF_CALL, .imm = UNLINKED_CAST};
    const struct bpf_insn linked = {
        .code = BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_KFUNC_CALL, .imm = function};
    for (size_t at = 0; at + sizeof linked <= object->size; at += sizeof linked)
        if (memcmp(object->data + at, &unlinked, sizeof unlinked) == 0)
            memcpy(object->data + at, &linked, sizeof linked);
    return (uint32_t)type;
}
