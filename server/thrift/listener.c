/* The Thrift port. Each connection has a thread, which blocks on its socket and on its commits. Threads without one
 * wait in accept, so a client that connects for every call, as Trino does, starts no thread. */
#include "base/log.h"
#include "server/thrift/dispatch.h"
#include "server/thrift/outbox.h"
#include "server/thrift/thrift.h"

#include <errno.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_IDLE_THREADS = 8,
    READ_SIZE = 16 << 10,
    LARGEST_READ = 1 << 20,
    BUFFER_KEPT = 512 << 10,
    BUFFER_KEPT_IN_CROWD = 32 << 10,
    CROWD = 128,
    FRAME_HEADER = 4,
    KEEPALIVE_SECONDS = 300, /* of silence, before the kernel asks whether the client's machine is still there */
};

struct ThriftServer {
    Catalog *catalog;
    Listener listener;
    int socket;
    Crowd crowd;
    GMutex lock;
    GCond thread_ended;
    GQueue clients;
    int threads, idle_threads;
    atomic_bool stopping;
};

typedef struct {
    GList link;
    Transport transport;
    Guest guest;
    Outbox outbox;
    Peer peer;
    Arena arena;
    Buffer in, out;
    size_t start; /* of the next message in `in` */
} Client;

/* What has arrived of one call. */
typedef struct {
    Message message;
    Bytes bytes;
    size_t frame; /* its size with the header; 0 for a plain message */
} Request;

static int64_t receive_timeout(const PortLimits *limits)
{
    return MIN(limits->stall_seconds, limits->idle_seconds);
}

/* Sets no error if the client has left, or has been idle for too long. */
static bool receive(Client *client, Error *error)
{
    Buffer *in = &client->in;
    if (client->start > 0) {
        memmove(in->data, in->data + client->start, in->size -= client->start);
        client->start = 0;
    }
    buffer_reserve(in, READ_SIZE);
    const PortLimits *limits = &client->guest.crowd->limits;
    int64_t patience = in->size ? limits->stall_seconds : limits->idle_seconds;
    ssize_t size;
    while ((size = transport_receive(&client->transport, in->data + in->size,
                                     MIN(in->capacity - in->size, LARGEST_READ))) < 0) {
        if (errno != EAGAIN)
            return false;
        if ((patience -= receive_timeout(limits)) <= 0)
            return in->size &&
                   fail(error, ERROR_REFUSED, "no more of the message came for %d seconds (--stall-timeout)",
                        (int)limits->stall_seconds);
    }
    in->size += (size_t)size;
    return size > 0 && guest_hold(&client->guest, IN_MEMORY, in->size, error);
}

/* A plain message starts with the protocol's mark, whose top bit is set. A frame starts with its length. */
static ScanResult scan_request(const Client *client, Request *request)
{
    Message *message = &request->message;
    Bytes *bytes = &request->bytes;
    if (client->in.size - client->start <= FRAME_HEADER)
        return SCAN_NEEDS_MORE;
    *bytes = (Bytes){client->in.data + client->start, client->in.size - client->start};
    if (*bytes->data & 0x80)
        return message_scan(message, *bytes, THRIFT_LARGEST_REQUEST);
    size_t length = wire_get_u32(bytes->data);
    request->frame = FRAME_HEADER + length;
    *bytes = (Bytes){bytes->data + FRAME_HEADER, MIN(length, bytes->size - FRAME_HEADER)};
    if ((uint8_t)*bytes->data != 0x80)
        return SCAN_MALFORMED;
    ScanResult result = message_scan(message, *bytes, length);
    if (length > THRIFT_LARGEST_REQUEST)
        return SCAN_TOO_LARGE;
    if (result == SCAN_TOO_LARGE || (result == SCAN_NEEDS_MORE && bytes->size == length))
        return SCAN_MALFORMED;
    return result == SCAN_COMPLETE && message->scan.at != length ? SCAN_MALFORMED : result;
}

static bool receive_request(Client *client, Request *request, Error *error)
{
    ScanResult result;
    for (int turn = 0; (result = scan_request(client, request)) == SCAN_NEEDS_MORE; turn++) {
        /* The time that it was idle before must not count against a large message. */
        if (turn == 1)
            guest_wait(&client->guest);
        if (!receive(client, error))
            return false;
    }
    return result == SCAN_COMPLETE || message_explain(result, error);
}

static void begin_reply(Client *client, const Request *request)
{
    client->out.size = 0;
    if (request->frame)
        buffer_extend(&client->out, FRAME_HEADER);
}

static bool send_reply(Client *client, const Request *request)
{
    Buffer *out = &client->out;
    guest_wait(&client->guest);
    if (request->frame && out->size == FRAME_HEADER)
        return true;
    if (request->frame)
        wire_set_u32(out->data, out->size - FRAME_HEADER);
    return outbox_finish(&client->outbox, buffer_bytes(out));
}

static void free_buffers(Client *client)
{
    buffer_release(&client->in);
    buffer_release(&client->out);
    arena_release(&client->arena);
    guest_let_go(&client->guest, IN_MEMORY);
}

/* The last that a connection is sent. */
static void refuse(Client *client, Request *request, const Error *error)
{
    scan_request(client, request); /* the buffer may have moved */
    if (!request->message.has_header)
        return;
    begin_reply(client, request);
    message_refuse(&request->message, error->message, &client->out);
    bool is_sent = send_reply(client, request);
    free_buffers(client);
    if (is_sent && shutdown(client->transport.socket, SHUT_WR) == 0)
        guest_linger(&client->guest);
}

static bool serve_request(Catalog *catalog, Client *client)
{
    Request request;
    request.message.has_header = false;
    request.frame = 0;
    Error error;
    error_clear(&error);
    if (!receive_request(client, &request, &error)) {
        if (error.code && error.code != ERROR_IO)
            log_warning("closing a Thrift connection: %s", error.message);
        if (error.code)
            refuse(client, &request, &error);
        return false;
    }
    begin_reply(client, &request);
    client->peer.outbox = request.frame ? NULL : &client->outbox;
    if (!guest_work(&client->guest) ||
        !message_answer(catalog, &client->peer, &client->arena, &request.message, request.bytes, &client->out))
        return false;
    if (!client->outbox.is_streaming && !guest_hold_reply(&client->guest, client->in.size + client->out.size, &error)) {
        refuse(client, &request, &error);
        return false;
    }
    if (client->arena.size > BUFFER_KEPT)
        arena_reset(&client->arena);
    if (!send_reply(client, &request))
        return false;
    size_t kept = client->guest.crowd->size > CROWD ? BUFFER_KEPT_IN_CROWD : BUFFER_KEPT;
    client->start += request.frame ? request.frame : request.message.scan.at;
    if (client->start == client->in.size) {
        buffer_reset(&client->in, kept);
        client->start = 0;
        guest_let_go(&client->guest, IN_MEMORY);
    }
    buffer_reset(&client->out, kept);
    arena_reset(&client->arena);
    return true;
}

/* An exception can only answer a call, so this waits a moment for the start of one. */
static void turn_away(Client *client)
{
    Request request = {0};
    Error error = {0};
    crowd_explain_full(client->guest.crowd, &error);
    setsockopt(client->transport.socket, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 1},
               sizeof(struct timeval));
    ssize_t size = transport_receive(&client->transport, buffer_extend(&client->in, READ_SIZE), READ_SIZE);
    client->in.size = (size_t)MAX(size, 0);
    refuse(client, &request, &error);
}

static void *accept_clients(void *data);

/* With the lock held. */
static void add_thread(ThriftServer *server)
{
    GThread *thread = g_thread_try_new("thrift", accept_clients, server, NULL);
    if (!thread) {
        log_error("cannot start a thread: new Thrift connections wait until one is free");
        return;
    }
    g_thread_unref(thread);
    server->threads++;
    server->idle_threads++;
}

/* With the lock held, which it gives up meanwhile. */
static void serve_client(ThriftServer *server, int socket)
{
    Client client = {.link.data = &client, .transport.socket = socket};
    g_queue_push_tail_link(&server->clients, &client.link);
    if (--server->idle_threads == 0)
        add_thread(server);
    g_mutex_unlock(&server->lock);

    client.outbox = (Outbox){.transport = &client.transport, .guest = &client.guest};
    client.peer.guest = &client.guest;
    bool has_room = crowd_enter(&server->crowd, &client.guest, socket);
    if (transport_admit(&client.transport, &server->listener, &server->crowd.complaints)) {
        if (!has_room)
            turn_away(&client);
        while (has_room && serve_request(server->catalog, &client) && !server->stopping)
            ;
    }
    outbox_abandon(&client.outbox);
    transport_release(&client.transport);
    peer_release(&client.peer);
    free_buffers(&client);
    crowd_leave(&client.guest);

    g_mutex_lock(&server->lock);
    g_queue_unlink(&server->clients, &client.link);
    server->idle_threads++;
}

static void *accept_clients(void *data)
{
    ThriftServer *server = data;
    for (;;) {
        int socket = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0 && errno != EINVAL && errno != EAGAIN && errno != EINTR && errno != ECONNABORTED) {
            log_error("cannot accept a Thrift connection: %s", g_strerror(errno));
            g_usleep(G_USEC_PER_SEC / 2);
        }
        g_mutex_lock(&server->lock);
        if (socket >= 0 && !server->stopping &&
            server->clients.length < server->crowd.limits.connections + SPARE_CONNECTIONS)
            serve_client(server, socket);
        bool ends = server->stopping || server->idle_threads > MOST_IDLE_THREADS;
        server->idle_threads -= ends;
        server->threads -= ends;
        if (ends)
            g_cond_signal(&server->thread_ended);
        g_mutex_unlock(&server->lock);
        if (socket >= 0)
            close(socket);
        if (ends)
            return NULL;
    }
}

ThriftServer *thrift_start(Catalog *catalog, const Listener *listener)
{
    ThriftServer *server = g_new0(ThriftServer, 1);
    server->catalog = catalog;
    server->listener = *listener;
    server->socket = listener->socket;
    crowd_init(&server->crowd, "Thrift", listener->limits);
    /* Accepted sockets inherit these. */
    setsockopt(server->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(server->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(server->socket, IPPROTO_TCP, TCP_KEEPIDLE, &(int){KEEPALIVE_SECONDS}, sizeof(int));
    setsockopt(server->socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_usec = OUTBOX_LOOK_MILLISECONDS * 1000L},
               sizeof(struct timeval));
    setsockopt(server->socket, SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){.tv_sec = receive_timeout(&server->crowd.limits)}, sizeof(struct timeval));
    g_mutex_lock(&server->lock);
    add_thread(server);
    g_mutex_unlock(&server->lock);
    return server;
}

void thrift_stop(ThriftServer *server)
{
    g_mutex_lock(&server->lock);
    server->stopping = true;
    shutdown(server->socket, SHUT_RDWR);
    /* Reading now ends once what has arrived is read, while replies still go out. */
    for (GList *link = server->clients.head; link; link = link->next)
        shutdown(((Client *)link->data)->transport.socket, SHUT_RD);
    while (server->threads > 0)
        g_cond_wait(&server->thread_ended, &server->lock);
    g_mutex_unlock(&server->lock);
    close(server->socket);
    g_free(server);
}
