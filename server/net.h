/* Listening sockets, and who may connect to them. */
#pragma once

#include "server/networks.h"
#include "server/tls.h"

#define ADDRESS_SIZE (INET6_ADDRSTRLEN + sizeof "[]:65535")

#define DEFAULT_CONNECTIONS 4096
#define DEFAULT_IDLE_SECONDS 604800 /* a week: Spark and Trino keep a connection for as long as they run */
#define DEFAULT_STALL_SECONDS 60
#define DEFAULT_TRANSFER_MEGABYTES 1024

/* What one port grants its clients. A zero is the default. */
typedef struct {
    int64_t connections;
    int64_t idle_seconds;  /* between calls */
    int64_t stall_seconds; /* without progress, within a request or a reply */
    int64_t megabytes;     /* of all requests and replies on their way */
} PortLimits;

typedef struct {
    int socket;
    char address[ADDRESS_SIZE]; /* as bound, so port 0 reads as the one chosen */
    bool is_exposed;            /* not on loopback, or to be treated so */
    bool is_owners;             /* the socket in the data folder, which only skep's own user can reach */

    /* The caller sets these, and keeps what they point to for as long as the port is served. */
    const Tls *tls;     /* NULL for a plain port */
    Networks allowed;   /* for Thrift; empty allows all */
    bool only_own_user; /* for Thrift on 127.0.0.1 */
    PortLimits limits;
    const char *thrift_address; /* for HTTP, which tells people where engines connect; may be NULL */
} Listener;

/* Takes HOST:PORT. `option` names the setting in messages. `missing_guard` says what a host that is not a loopback one
 * needs first, and refuses such a host; it is NULL if the port is guarded. */
MUST_CHECK bool net_listen(const char *address, const char *option, const char *missing_guard, Listener *listener,
                           Error *error);

/* The owner's socket, in a folder whose state this process has locked. */
MUST_CHECK bool net_listen_for_owner(const char *folder, Listener *listener, Error *error);
void net_remove_owners_socket(const char *folder);
/* A path of that socket that is short enough to connect to, however deep the folder lies. The caller frees it, and then
 * closes `folder_file`. NULL, with errno set, if the folder cannot be opened. */
char *net_owners_socket(const char *folder, int *folder_file);

/* Whether the other end of a connection on 127.0.0.1 is an open socket of this process's user. */
bool net_peer_is_own_user(int connection);

/* As HOST:PORT. */
bool net_describe(const struct sockaddr *address, socklen_t size, char text[ADDRESS_SIZE]);
