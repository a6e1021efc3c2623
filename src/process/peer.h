/* The name of a socket's other end, as docs/recording.md gives it. */
#ifndef PROCESS_PEER_H
#define PROCESS_PEER_H

#include "util/buffer.h"

struct socket_ends {
    int family;
    int type;
    int protocol;
    struct slice remote; /* A struct sockaddr of any kind. Empty if it is not connected. */
    struct slice local;  /* Likewise. */
    bool is_accepted;    /* For TCP, where the remote port then says nothing. */
};

/* Sets `out`. */
void name_peer(const struct socket_ends *ends, struct buffer *out);

/* 0 unless it is an internet address. */
uint16_t port_of_address(struct slice address);

/* An address that comes with a message says no protocol, so it counts only if the socket's fits. */
bool is_peer_of_message(struct slice of_socket, struct slice of_message);

#endif
