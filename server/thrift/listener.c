/* The Thrift port. Each connection has a thread, which blocks on its socket and on its commits. Threads without one
 * wait in accept, so a client that connects for every call, as Trino does, starts no thread. */
#include "base/log.h"
#include "server/thrift/dispatch.h"
#include "server/thrift/thrift.h"
#include "server/thrift/transport.h"

#include <errno.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    MOST_IDLE_THREADS = 8,
    READ_SIZE = 16 << 10,
    BUFFER_KEPT = 512 << 10,
    FRAME_HEADER = 4,
    SEND_TIMEOUT_SECONDS = 60, /* a client that stops reading would otherwise pin its snapshot for ever */
};

struct ThriftServer {
    Catalog *catalog;
    Listener listener;
    int socket;
    GMutex lock;
    GCond thread_ended;
    GQueue clients;
    int threads, idle_threads;
    atomic_bool stopping;
};

typedef struct {
    GList link;
    Transport transport;
    Peer peer;
    Arena arena;
    Buffer in, out;
    size_t start; /* of the next message in `in` */
} Client;

static bool receive(Client *client)
{
    Buffer *in = &client->in;
    if (client->start > 0) {
        memmove(in->data, in->data + client->start, in->size -= client->start);
        client->start = 0;
    }
    buffer_reserve(in, READ_SIZE);
    ssize_t size = transport_receive(&client->transport, in->data + in->size, in->capacity - in->size);
    in->size += size > 0 ? (size_t)size : 0;
    return size > 0;
}

/* A plain message starts with the protocol's mark, whose top bit is set. A frame starts with its length. */
static ScanResult scan_request(const Client *client, Message *message, Bytes *bytes, size_t *frame)
{
    if (client->in.size - client->start <= FRAME_HEADER)
        return SCAN_NEEDS_MORE;
    *bytes = (Bytes){client->in.data + client->start, client->in.size - client->start};
    if (*bytes->data & 0x80)
        return message_scan(message, *bytes, THRIFT_LARGEST_REQUEST);
    size_t length = wire_get_u32(bytes->data);
    *frame = FRAME_HEADER + length;
    *bytes = (Bytes){bytes->data + FRAME_HEADER, MIN(length, bytes->size - FRAME_HEADER)};
    if ((uint8_t)*bytes->data != 0x80)
        return SCAN_MALFORMED;
    if (length > THRIFT_LARGEST_REQUEST)
        return SCAN_TOO_LARGE;
    ScanResult result = message_scan(message, *bytes, length);
    if (result == SCAN_NEEDS_MORE && bytes->size == length)
        return SCAN_MALFORMED;
    return result == SCAN_COMPLETE && message->scan.at != length ? SCAN_MALFORMED : result;
}

static bool send_reply(Client *client, bool framed)
{
    Buffer *out = &client->out;
    if (framed && out->size == FRAME_HEADER)
        return true;
    if (framed)
        wire_set_u32(out->data, out->size - FRAME_HEADER);
    return transport_send(&client->transport, buffer_bytes(out));
}

static bool serve_request(Catalog *catalog, Client *client)
{
    Message message;
    message.has_header = false;
    Bytes bytes = {0};
    size_t frame = 0;
    ScanResult result;
    while ((result = scan_request(client, &message, &bytes, &frame)) == SCAN_NEEDS_MORE)
        if (!receive(client))
            return false;
    if (frame)
        buffer_extend(&client->out, FRAME_HEADER);
    if (result != SCAN_COMPLETE) {
        const char *problem = text_concat(&client->arena, "the message ", wire_scan_problem(result));
        log_warning("closing a Thrift connection: %s", problem);
        if (message.has_header) {
            message_refuse(&message, problem, &client->out);
            send_reply(client, frame);
        }
        return false;
    }
    client->peer.transport = frame ? NULL : &client->transport;
    if (!message_answer(catalog, &client->peer, &client->arena, &message, bytes, &client->out) ||
        !send_reply(client, frame))
        return false;
    client->start += frame ? frame : message.scan.at;
    if (client->start == client->in.size) {
        buffer_reset(&client->in, BUFFER_KEPT);
        client->start = 0;
    }
    buffer_reset(&client->out, BUFFER_KEPT);
    arena_reset(&client->arena);
    return true;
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
    if (--server->idle_threads == 0 && server->threads < THRIFT_MOST_CONNECTIONS)
        add_thread(server);
    g_mutex_unlock(&server->lock);

    if (transport_admit(&client.transport, &server->listener))
        while (serve_request(server->catalog, &client) && !server->stopping)
            ;
    transport_release(&client.transport);
    peer_release(&client.peer);
    arena_release(&client.arena);
    buffer_release(&client.in);
    buffer_release(&client.out);

    g_mutex_lock(&server->lock);
    g_queue_unlink(&server->clients, &client.link);
    server->idle_threads++;
}

static void *accept_clients(void *data)
{
    ThriftServer *server = data;
    for (;;) {
        int socket = accept4(server->socket, NULL, NULL, SOCK_CLOEXEC);
        if (socket < 0 && errno != EINVAL && errno != EINTR && errno != ECONNABORTED) {
            log_error("cannot accept a Thrift connection: %s", g_strerror(errno));
            g_usleep(G_USEC_PER_SEC / 2);
        }
        g_mutex_lock(&server->lock);
        if (socket >= 0 && !server->stopping)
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
    /* Accepted sockets inherit these. */
    setsockopt(server->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(server->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    setsockopt(server->socket, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = SEND_TIMEOUT_SECONDS},
               sizeof(struct timeval));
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
