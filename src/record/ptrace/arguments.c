#include "record/ptrace/arguments.h"

#include <limits.h>
#include <sys/socket.h>

#include "process/path.h"
#include "util/number.h"

/* Positions among the arguments. */
enum {
    VECTOR_ARG = 1, /* Of iovecs or of messages, or a single message. */
    COUNT_ARG = 2,
    OPEN_HOW_ARG = 2,
    SOCKET_PAIR_ARG = 3,
};

enum {
    MAX_CONTROL_SIZE = 1 << 16
};

/* The kernel refuses more than IOV_MAX before it looks at any. */
static bool add_lengths(struct memory *memory, uint64_t address, uint64_t count, uint64_t *sum)
{
    struct iovec piece;
    for (uint64_t i = 0; i < count && count <= IOV_MAX; i++) {
        if (!memory_read(memory, address + i * sizeof piece, &piece, sizeof piece))
            return false;
        *sum = saturating_add(*sum, piece.iov_len);
    }
    return true;
}

/* A lone message has no `msg_len`. */
static bool read_message(struct memory *memory, const struct invocation *call, uint64_t index,
                         struct mmsghdr *message)
{
    return memory_read(memory, call->args[VECTOR_ARG] + index * sizeof *message, message,
                       syscall_returns_messages(call->syscall) ? sizeof *message
                                                               : sizeof message->msg_hdr);
}

static bool add_capacity(struct memory *memory, const struct mmsghdr *message, uint64_t *sum)
{
    return add_lengths(memory, (uintptr_t)message->msg_hdr.msg_iov, message->msg_hdr.msg_iovlen,
                       sum);
}

static bool read_requested(struct memory *memory, const struct invocation *call, uint64_t *size)
{
    *size = 0;
    if (!call->syscall->is_for_sockets)
        return add_lengths(memory, call->args[VECTOR_ARG], call->args[COUNT_ARG], size);
    uint32_t count = syscall_returns_messages(call->syscall) ? (uint32_t)call->args[COUNT_ARG] : 1;
    struct mmsghdr message;
    for (uint32_t i = 0; i < count && i < IOV_MAX; i++)
        if (!read_message(memory, call, i, &message) || !add_capacity(memory, &message, size))
            return false;
    return true;
}

bool read_hidden_arg(struct memory *memory, const struct invocation *call, uint64_t *value)
{
    const struct syscall *syscall = call->syscall;
    if (syscall->size_arg == HIDDEN_ARG)
        return read_requested(memory, call, value);
    if (syscall->flags_arg != HIDDEN_ARG)
        return false;
    /* pidfd_open always closes on exec. openat2 and clone3 have their flags first in a struct. */
    *value = syscall->close_on_exec_flag;
    return syscall->effect == EFFECT_CREATE ||
           memory_read(memory, call->args[syscall->effect == EFFECT_OPEN ? OPEN_HOW_ARG : 0], value,
                       sizeof *value);
}

struct slice read_path_arg(struct memory *memory, const struct invocation *call, int position,
                           struct buffer *room)
{
    room->size = 0;
    if (position != NO_ARG)
        memory_read_string(memory, call->args[position], MAX_PATH_SIZE, room);
    return buffer_slice(room);
}

bool read_message_bytes(struct memory *memory, const struct invocation *call, uint64_t count,
                        uint64_t *bytes)
{
    *bytes = 0;
    for (uint64_t i = 0; i < count; i++) {
        struct mmsghdr message;
        uint64_t capacity = 0;
        if (!read_message(memory, call, i, &message) || !add_capacity(memory, &message, &capacity))
            return false;
        /* With MSG_TRUNC the length is the datagram's, even if less was copied. */
        *bytes += message.msg_len < capacity ? message.msg_len : capacity;
    }
    return true;
}

struct descriptor_walk {
    struct memory *memory;
    void (*visit)(void *context, int32_t fd);
    void *context;
};

static void visit_array(const struct descriptor_walk *walk, uint64_t address, uint64_t size)
{
    int32_t fd;
    for (uint64_t at = 0;
         at + sizeof fd <= size && memory_read(walk->memory, address + at, &fd, sizeof fd);
         at += sizeof fd)
        walk->visit(walk->context, fd);
}

static void visit_rights(const struct descriptor_walk *walk, const struct msghdr *message)
{
    uint64_t start = (uintptr_t)message->msg_control;
    uint64_t size = message->msg_controllen <= MAX_CONTROL_SIZE ? message->msg_controllen : 0;
    struct cmsghdr part;
    for (uint64_t at = 0;
         at + sizeof part <= size && memory_read(walk->memory, start + at, &part, sizeof part) &&
         part.cmsg_len >= sizeof part && part.cmsg_len <= size - at;
         at += CMSG_ALIGN(part.cmsg_len))
        if (part.cmsg_level == SOL_SOCKET && part.cmsg_type == SCM_RIGHTS)
            visit_array(walk, start + at + sizeof part, part.cmsg_len - sizeof part);
}

void visit_returned_descriptors(struct memory *memory, const struct invocation *call,
                                uint64_t result, void (*visit)(void *context, int32_t fd),
                                void *context)
{
    const struct syscall *syscall = call->syscall;
    struct descriptor_walk walk = {memory, visit, context};
    if (syscall->effect == EFFECT_CREATE_PAIR)
        visit_array(&walk, call->args[syscall->is_for_sockets ? SOCKET_PAIR_ARG : 0],
                    2 * sizeof(int32_t));
    if (syscall->family != FAMILY_READ || !syscall->is_for_sockets ||
        syscall->size_arg != HIDDEN_ARG)
        return;
    struct mmsghdr message;
    uint64_t count = syscall_returns_messages(syscall) ? result : 1;
    for (uint64_t i = 0; i < count && read_message(memory, call, i, &message); i++)
        visit_rights(&walk, &message.msg_hdr);
}
