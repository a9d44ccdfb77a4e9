/* Binds listening sockets. */
#include "server/net.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#define OWNERS_SOCKET "keys.sock"

typedef struct addrinfo AddressInfo;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressInfo, freeaddrinfo)

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
}

bool net_describe(const struct sockaddr *address, socklen_t size, char text[ADDRESS_SIZE])
{
    char host[INET6_ADDRSTRLEN], port[sizeof "65535"];
    if (getnameinfo(address, size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV) != 0)
        return false;
    g_snprintf(text, ADDRESS_SIZE, address->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return true;
}

static bool describe(Listener *listener)
{
    struct sockaddr_storage bound = {0};
    socklen_t size = sizeof bound;
    return getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0 &&
           net_describe((struct sockaddr *)&bound, size, listener->address);
}

bool net_listen(const char *address, const char *option, const char *missing_guard, Listener *listener, Error *error)
{
    const char *colon = strrchr(address, ':');
    if (!colon || !g_ascii_string_to_unsigned(colon + 1, 10, 0, 65535, NULL, NULL))
        return fail(error, ERROR_INVALID_ARGUMENT, "%s takes HOST:PORT, such as 127.0.0.1:9083, not '%s'", option,
                    address);
    bool bracketed = *address == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(address + bracketed, (size_t)(colon - address) - (bracketed ? 2 : 0));
    g_autoptr(AddressInfo) found = NULL;
    int status = getaddrinfo(
        host, colon + 1,
        &(AddressInfo){.ai_socktype = SOCK_STREAM, .ai_family = strchr(host, ':') ? AF_INET6 : AF_INET}, &found);
    if (status != 0)
        return fail(error, ERROR_INVALID_ARGUMENT, "%s: cannot resolve '%s': %s", option, host, gai_strerror(status));
    listener->is_exposed = !is_loopback(found->ai_addr);
    if (listener->is_exposed && missing_guard)
        return fail(error, ERROR_REFUSED, "%s: '%s' is not a loopback address, so it needs %s", option, host,
                    missing_guard);
    listener->socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener->socket >= 0 && setsockopt(listener->socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener->socket, found->ai_addr, found->ai_addrlen) == 0 && listen(listener->socket, SOMAXCONN) == 0 &&
        describe(listener))
        return true;
    error_set(error, ERROR_IO, "cannot listen on %s: %s. Choose another address with %s", address, g_strerror(errno),
              option);
    close(listener->socket);
    return false;
}

char *net_owners_socket(const char *folder, int *folder_file)
{
    *folder_file = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return *folder_file < 0 ? NULL : g_strdup_printf("/proc/self/fd/%d/" OWNERS_SOCKET, *folder_file);
}

void net_remove_owners_socket(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, OWNERS_SOCKET, NULL);
    unlink(path);
}

bool net_listen_for_owner(const char *folder, Listener *listener, Error *error)
{
    *listener = (Listener){.address = OWNERS_SOCKET, .is_owners = true};
    net_remove_owners_socket(folder);
    int folder_file;
    g_autofree char *path = net_owners_socket(folder, &folder_file);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path ? path : "", sizeof address.sun_path);
    /* Linux gives the file the socket's mode, so it is never open to others. */
    listener->socket = path ? socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0) : -1;
    bool ok = listener->socket >= 0 && fchmod(listener->socket, 0600) == 0 &&
              bind(listener->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
              listen(listener->socket, SOMAXCONN) == 0;
    if (!ok) {
        error_set(error, ERROR_IO, "cannot make '%s/" OWNERS_SOCKET "': %s", folder, g_strerror(errno));
        close(listener->socket);
    }
    close(folder_file);
    return ok;
}

bool net_peer_is_own_user(int connection)
{
    struct sockaddr_in ours = {0}, theirs = {0};
    if (getsockname(connection, (struct sockaddr *)&ours, &(socklen_t){sizeof ours}) != 0 ||
        getpeername(connection, (struct sockaddr *)&theirs, &(socklen_t){sizeof theirs}) != 0)
        return false;
    struct {
        struct nlmsghdr head;
        struct inet_diag_req_v2 body;
    } question = {{.nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST},
                  {.sdiag_family = AF_INET,
                   .sdiag_protocol = IPPROTO_TCP,
                   .id = {.idiag_sport = theirs.sin_port,
                          .idiag_dport = ours.sin_port,
                          .idiag_src = {theirs.sin_addr.s_addr},
                          .idiag_dst = {ours.sin_addr.s_addr},
                          .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
    struct {
        struct nlmsghdr head;
        struct inet_diag_msg body;
    } answer = {0};
    int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool answered = kernel >= 0 && send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, 0) == sizeof answer;
    close(kernel);
    /* A socket that has been closed reads as root's. */
    return answered && answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY && answer.body.idiag_state == TCP_ESTABLISHED &&
           answer.body.idiag_uid == geteuid();
}
