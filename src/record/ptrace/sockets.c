#include "record/ptrace/sockets.h"

#include <inttypes.h>
#include <netinet/in.h>
#include <sys/syscall.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "process/peer.h"

enum {
    ADDRESS_ARG = 4,
    ADDRESS_SIZE_ARG = 5,
    TYPE_MASK = 0xf,
};

struct addresses {
    struct sockaddr_storage remote, local;
};

static void send_peer(struct tracer *tracer, struct thread_ids thread, int32_t fd,
                      const struct socket_ends *ends)
{
    name_peer(ends, &tracer->text);
    struct sender *sender = &tracer->capture->sender;
    struct side_band side_band = {SIDE_BAND_PEER, thread, .descriptor.fd = fd};
    sender_set_path(sender, sender_add_side_band(sender, &side_band), buffer_slice(&tracer->text));
}

static int option_of(int fd, int name)
{
    int value = 0;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

/* Through a copy of the descriptor, which a container's seccomp profile may refuse. */
static bool ask_socket(struct thread_ids thread, int32_t fd, struct addresses *room,
                       struct socket_ends *ends)
{
    int pidfd = (int)syscall(SYS_pidfd_open, thread.pid, 0);
    int copy = pidfd < 0 ? -1 : (int)syscall(SYS_pidfd_getfd, pidfd, fd, 0);
    socklen_t size = sizeof room->local;
    bool ok = copy >= 0 && getsockname(copy, (struct sockaddr *)&room->local, &size) == 0;
    if (ok) {
        *ends = (struct socket_ends){option_of(copy, SO_DOMAIN), option_of(copy, SO_TYPE),
                                     option_of(copy, SO_PROTOCOL),
                                     .local = slice_first(KEY_OF(room->local), size)};
        size = sizeof room->remote;
        if (getpeername(copy, (struct sockaddr *)&room->remote, &size) == 0)
            ends->remote = slice_first(KEY_OF(room->remote), size);
    }
    if (copy >= 0)
        close(copy);
    if (pidfd >= 0)
        close(pidfd);
    return ok;
}

static struct slice read_address(struct memory *memory, uint64_t address, uint32_t size,
                                 struct sockaddr_storage *room)
{
    struct slice bytes = slice_first(KEY_OF(*room), size);
    return address && size > sizeof room->ss_family &&
                   memory_read(memory, address, room, bytes.size)
               ? bytes
               : SLICE("");
}

/* The kernel names its protocol, as in "TCPv6", to anyone who may see the descriptor. */
static struct socket_ends ends_by_protocol(struct tracer *tracer, int32_t tid, int32_t fd,
                                           int family)
{
    char name[sizeof "UNIX-STREAM"] = "";
    tracer->text.size = 0;
    buffer_printf(&tracer->text, "/proc/%" PRId32 "/fd/%" PRId32, tid, fd);
    getxattr(buffer_string(&tracer->text), "system.sockprotoname", name, sizeof name - 1);
    return (struct socket_ends){family, strstr(name, "TCP") ? SOCK_STREAM : SOCK_DGRAM,
                                .protocol = strstr(name, "UDP") ? IPPROTO_UDP : 0};
}

void report_peer_of_call(struct tracer *tracer, const struct tracee *tracee, int32_t fd)
{
    const uint64_t *args = tracee->call.args;
    struct addresses room = {0};
    struct socket_ends ends;
    if (tracee->reason == WATCH_CONNECTION) {
        /* While it is still connecting, only the argument has the address. */
        if (!ask_socket(tracee->ids, fd, &room, &ends) || !ends.remote.size) {
            struct slice given =
                read_address(&tracer->memory, args[1], (uint32_t)args[2], &room.remote);
            ends = ends_by_protocol(tracer, tracee->ids.tid, fd,
                                    room.remote.ss_family ? room.remote.ss_family : AF_INET);
            ends.remote = room.remote.ss_family ? given : SLICE("");
        }
    } else if (slice_starts(slice_of(tracee->call.syscall->name), "accept")) {
        if (!ask_socket(tracee->ids, fd, &room, &ends))
            return;
        ends.is_accepted = true;
        table_intern(&tracer->server_ports, KEY_OF((uint16_t){port_of_address(ends.local)}));
    } else {
        int type = (int)args[1] & TYPE_MASK;
        ends = (struct socket_ends){(int)args[0], type,
                                    .protocol =
                                        args[2] || type != SOCK_DGRAM ? (int)args[2] : IPPROTO_UDP};
    }
    send_peer(tracer, tracee->ids, fd, &ends);
}

/* From lines such as "0: 0100007F:1F90 00000000:0000 0A", where the last is the state of listening.
 */
static void learn_server_ports(struct tracer *tracer, int32_t tid, const char *file)
{
    procfs_read(tid, file, &tracer->text);
    for (struct slice rest = buffer_slice(&tracer->text); rest.size;) {
        struct slice line = slice_split(&rest, "\n");
        slice_split(&line, ":");
        slice_split(&line, ":");
        uint64_t port;
        if (take_hex(&line, &port) && slice_find(line, ":0000 0A "))
            table_intern(&tracer->server_ports, KEY_OF((uint16_t){(uint16_t)port}));
    }
}

void report_found_peer(struct tracer *tracer, struct thread_ids thread, int32_t fd)
{
    struct addresses room = {0};
    struct socket_ends ends;
    if (!ask_socket(thread, fd, &room, &ends))
        return;
    uint16_t port = port_of_address(ends.local);
    if (port && !tracer->knows_server_ports) {
        learn_server_ports(tracer, thread.tid, "net/tcp");
        learn_server_ports(tracer, thread.tid, "net/tcp6");
        tracer->knows_server_ports = true;
    }
    ends.is_accepted = table_find(&tracer->server_ports, KEY_OF(port)) != TABLE_MISSING;
    send_peer(tracer, thread, fd, &ends);
}

string_id peer_of_message(struct tracer *tracer, const struct invocation *call, int64_t result)
{
    const struct syscall *syscall = call->syscall;
    struct msghdr message = {0};
    uint64_t address = call->args[ADDRESS_ARG];
    message.msg_namelen = (socklen_t)call->args[ADDRESS_SIZE_ARG];
    bool ok = syscall->family == FAMILY_WRITE || result >= 0;
    /* Several messages may have as many peers. */
    if (syscall->size_arg == HIDDEN_ARG) {
        ok = ok && (syscall->returns_bytes || result == 1) &&
             memory_read(&tracer->memory, call->args[1], &message, sizeof message);
        address = (uintptr_t)message.msg_name;
    } else if (syscall->family == FAMILY_READ) {
        ok = ok && address &&
             memory_read(&tracer->memory, call->args[ADDRESS_SIZE_ARG], &message.msg_namelen,
                         sizeof message.msg_namelen);
    }
    struct sockaddr_storage room = {0};
    struct slice given =
        ok ? read_address(&tracer->memory, address, message.msg_namelen, &room) : SLICE("");
    if (!given.size)
        return EMPTY_STRING;
    name_peer(&(struct socket_ends){room.ss_family, SOCK_DGRAM, IPPROTO_UDP, .remote = given},
              &tracer->text);
    return store_add_string(&tracer->capture->store, buffer_slice(&tracer->text));
}
