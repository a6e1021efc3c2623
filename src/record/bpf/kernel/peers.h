/* Sends the addresses of a socket, as the program would get them. */
#ifndef RECORD_BPF_KERNEL_PEERS_H
#define RECORD_BPF_KERNEL_PEERS_H

#include <bpf/bpf_endian.h>

#include "record/bpf/kernel/tasks.h"

enum {
    FAMILY_OF_UNIX = 1,
    FAMILY_OF_INET = 2,
    FAMILY_OF_INET6 = 10,
    TYPE_OF_STREAM = 1,
    TYPE_OF_PACKETS = 5, /* SOCK_SEQPACKET */
};

/* As struct sockaddr_in and struct sockaddr_in6 begin. */
struct internet_address {
    uint16_t family;
    uint16_t port;
    uint32_t v4;
    uint32_t v6[4];
};

static __always_inline const struct sock *socket_of(const struct file *file)
{
    const struct socket *socket = READ(file, private_data);
    return READ(socket, sk);
}

static __always_inline void read_internet_ends(const struct sock *socket,
                                               struct peer_record *record)
{
    struct internet_address *remote = (void *)record->remote;
    *remote = (struct internet_address){record->family, READ(socket, __sk_common.skc_dport),
                                        .v4 = READ(socket, __sk_common.skc_daddr)};
    if (bpf_core_field_exists(socket->__sk_common.skc_v6_daddr) &&
        record->family == FAMILY_OF_INET6)
        bpf_core_read(remote->v6, sizeof remote->v6, &socket->__sk_common.skc_v6_daddr);
    record->remote_size = remote->port ? sizeof *remote : 0;
    *(struct internet_address *)(void *)record->local = (struct internet_address){
        record->family, .port = bpf_htons(READ(socket, __sk_common.skc_num))};
    record->local_size = sizeof *remote;
    /* It is copied from the listener. */
    record->is_accepted = READ(socket, sk_max_ack_backlog) != 0;
}

/* Returns its size. */
static __always_inline uint32_t read_unix_address(const void *socket, char room[ADDRESS_SIZE])
{
    const struct unix_address *address = READ((const struct unix_sock *)socket, addr);
    uint64_t size = opaque(address ? (uint32_t)READ(address, len) : 0);
    uint64_t name =
        (uint64_t)address + bpf_core_field_offset(struct unix_address, len) + sizeof(int);
    return size <= ADDRESS_SIZE && !bpf_probe_read_kernel(room, (uint32_t)size, as_pointer(name))
               ? (uint32_t)size
               : 0;
}

/* For a socket whose name has just been sent. It makes the source's `kind` more exact. */
GLOBAL int send_peer(struct thread_state *thread, struct name_source *source, uint32_t slot)
{
    if (!thread || !source)
        return false;
    const struct sock *socket = socket_of(as_pointer(source->opening.address));
    struct peer_record *record = &thread->peer;
    record->head = head_of(RECORD_PEER, thread->tid);
    record->head.flags = (uint8_t)slot;
    record->family = READ(socket, __sk_common.skc_family);
    record->type = READ(socket, sk_type);
    record->protocol = READ(socket, sk_protocol);
    record->remote_size = record->local_size = record->is_accepted = 0;
    if (record->family == FAMILY_OF_INET || record->family == FAMILY_OF_INET6) {
        read_internet_ends(socket, record);
        /* A send can connect it too. */
        if (record->type == TYPE_OF_STREAM && !record->remote_size)
            source->renames = 0;
    } else if (bpf_core_type_exists(struct unix_sock) && record->family == FAMILY_OF_UNIX) {
        const void *other = READ((const struct unix_sock *)socket, peer);
        record->remote_size = other ? read_unix_address(other, record->remote) : 0;
        record->local_size = read_unix_address(socket, record->local);
    }
    if (record->type != TYPE_OF_STREAM && record->type != TYPE_OF_PACKETS)
        source->kind = KIND_DATAGRAMS;
    return send(record, sizeof *record);
}

/* Sends an address that a call has in the program's memory. Returns whether there was one. */
GLOBAL int send_address(struct thread_state *thread, uint64_t address, uint32_t given_size)
{
    uint64_t size = opaque(given_size < ADDRESS_SIZE ? given_size : ADDRESS_SIZE);
    if (!thread || !address || size <= sizeof(uint16_t) || size > ADDRESS_SIZE)
        return false;
    struct peer_record *record = &thread->peer;
    record->head = head_of(RECORD_PEER, thread->tid);
    record->head.flags = SLOT_OF_ARGUMENT;
    record->remote_size = (uint32_t)size;
    record->local_size = 0;
    return !bpf_probe_read_user(record->remote, (uint32_t)size, as_pointer(address)) &&
           send(record, sizeof *record);
}

static __always_inline void note_listener(const struct file *accepted)
{
    const struct sock *socket = socket_of(accepted);
    if (!accepted || READ(socket, sk_max_ack_backlog))
        return;
    struct listener_record record = {head_of(RECORD_LISTENER, 0),
                                     READ(socket, __sk_common.skc_num)};
    send(&record, sizeof record);
}

#endif
