#include "process/peer.h"

#include <arpa/inet.h>
#include <sys/un.h>

union any_address {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

static union any_address address_in(struct slice bytes)
{
    union any_address address = {.v6 = {0}};
    if (bytes.size)
        memcpy(&address, bytes.data, slice_first(bytes, sizeof address).size);
    return address;
}

uint16_t port_of_address(struct slice address)
{
    struct sockaddr_in start = address_in(address).v4;
    return start.sin_family == AF_INET || start.sin_family == AF_INET6 ? ntohs(start.sin_port) : 0;
}

static void add_host(struct buffer *out, union any_address address)
{
    enum {
        MAPPED_OFFSET = 12
    };
    char text[INET6_ADDRSTRLEN];
    const struct in6_addr *v6 = &address.v6.sin6_addr;
    if (address.v4.sin_family == AF_INET)
        buffer_printf(out, "%s", inet_ntop(AF_INET, &address.v4.sin_addr, text, sizeof text));
    else if (IN6_IS_ADDR_V4MAPPED(v6))
        buffer_printf(out, "%s",
                      inet_ntop(AF_INET, v6->s6_addr + MAPPED_OFFSET, text, sizeof text));
    else
        buffer_printf(out, "[%s]", inet_ntop(AF_INET6, v6, text, sizeof text));
}

static void name_internet_peer(const struct socket_ends *ends, struct buffer *out)
{
    bool is_stream = ends->type == SOCK_STREAM;
    buffer_printf(out, "%s ",
                  ends->protocol == IPPROTO_SCTP  ? "sctp"
                  : is_stream                     ? "tcp"
                  : ends->protocol == IPPROTO_UDP ? "udp"
                                                  : "ip");
    if (!ends->remote.size) {
        buffer_add(out, SLICE("[unconnected]"));
        return;
    }
    add_host(out, address_in(ends->remote));
    if (is_stream && ends->is_accepted)
        buffer_printf(out, " on :%u", port_of_address(ends->local));
    else
        buffer_printf(out, ":%u", port_of_address(ends->remote));
}

/* A name in the abstract namespace starts with a NUL, and may have more. */
static bool add_unix_path(struct buffer *out, const char *joint, struct slice address)
{
    const size_t start = offsetof(struct sockaddr_un, sun_path);
    if (address.size <= start)
        return false;
    struct slice path = slice_after(address, start);
    if (path.data[0])
        path.size = strnlen(path.data, path.size);
    while (path.size > 1 && !path.data[path.size - 1])
        path.size--;
    buffer_add(out, slice_of(joint));
    for (size_t i = 0; i < path.size; i++)
        buffer_add_char(out, (char)(path.data[i] ? path.data[i] : '@'));
    return true;
}

void name_peer(const struct socket_ends *ends, struct buffer *out)
{
    out->size = 0;
    if (ends->family == AF_INET || ends->family == AF_INET6)
        name_internet_peer(ends, out);
    else if (ends->family == AF_NETLINK || ends->family == AF_PACKET)
        buffer_add(out, ends->family == AF_NETLINK ? SLICE("netlink") : SLICE("packet"));
    else if (ends->family != AF_UNIX)
        buffer_printf(out, "family %d", ends->family);
    else if (!add_unix_path(out, "unix ", ends->remote) &&
             !add_unix_path(out, "unix on ", ends->local))
        buffer_add(out, SLICE("unix [unnamed]"));
}

bool is_peer_of_message(struct slice of_socket, struct slice of_message)
{
    return of_message.size && (!of_socket.size || slice_equals(slice_split(&of_socket, " "),
                                                               slice_split(&of_message, " ")));
}
