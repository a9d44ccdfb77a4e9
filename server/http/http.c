/* Serves HTTP with libmicrohttpd.
 *
 * Each connection has its own thread. Writes block until they are durable and share an fsync only if they overlap, and
 * a call for events blocks for as long as its client asks, so a fixed pool would let either starve the rest. */
#include "server/http/http.h"

#include "catalog/totals/census.h"
#include "server/crowd.h"
#include "server/http/caller.h"
#include "server/http/origin.h"
#include "server/http/protocols.h"
#include "server/tls_renewal.h"

#include <glib.h>
#include <gnutls/gnutls.h>
#include <microhttpd.h>
#include <stdatomic.h>

enum {
    LONGEST_IDLE_SECONDS = 600,
    TURNED_AWAY_SECONDS = 1,
    HEADER_BYTES = 32 << 10, /* libmicrohttpd clears all of it for each request */
    STACK_BYTES = 2 << 20,
    KEPT_BUFFER_BYTES = 64 << 10,
    STOP_SECONDS = 10,
};

struct HttpServer {
    Catalog *catalog;
    Listener listener;
    struct MHD_Daemon *daemon;
    Crowd crowd;
    atomic_int answering;
    atomic_bool stopping;
};

/* One connection's memory, which its requests use in turn. */
typedef struct {
    Arena arena;
    Buffer body, reply;
    HttpExchange exchange;
    const HttpProtocol *protocol;
    size_t received;
    Guest guest;
    Error no_room; /* why the body was dropped, if it was */
    bool has_place, is_answering, left_body_unread;
} Session;

const char *http_header(const HttpExchange *exchange, const char *name)
{
    return MHD_lookup_connection_value(exchange->connection, MHD_HEADER_KIND, name);
}

typedef struct {
    Arena *arena;
    Parameters arguments;
} QueryReading;

static enum MHD_Result collect_argument(void *data, enum MHD_ValueKind kind, const char *key, const char *value)
{
    (void)kind;
    QueryReading *reading = data;
    if (*key)
        *list_add(reading->arena, &reading->arguments) = (Parameter){key, value ? value : ""};
    return MHD_YES;
}

Parameters http_query(const HttpExchange *exchange)
{
    QueryReading reading = {.arena = exchange->arena};
    MHD_get_connection_values(exchange->connection, MHD_GET_ARGUMENT_KIND, collect_argument, &reading);
    return reading.arguments;
}

static size_t leave_escaped(void *data, struct MHD_Connection *connection, char *text)
{
    (void)data, (void)connection;
    return strlen(text);
}

static enum MHD_Result send_reply(const HttpExchange *exchange)
{
    struct MHD_Response *response =
        exchange->reply_file
            ? MHD_create_response_from_fd64((uint64_t)lseek(exchange->reply_file, 0, SEEK_END), exchange->reply_file)
            : MHD_create_response_from_buffer(exchange->reply->size, exchange->reply->data, MHD_RESPMEM_PERSISTENT);
    if (!response)
        return MHD_NO;
    if (exchange->content_type)
        MHD_add_response_header(response, "Content-Type", exchange->content_type);
    MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
    EACH (header, exchange->headers)
        MHD_add_response_header(response, header->key, header->value);
    enum MHD_Result result = MHD_queue_response(exchange->connection, (unsigned)exchange->status, response);
    MHD_destroy_response(response);
    return result;
}

static enum MHD_Result refuse_body(Session *session)
{
    Error error = {0};
    error_set(&error, ERROR_TOO_LARGE, "the request's body is larger than the limit of %zu bytes",
              session->protocol->largest_body);
    session->protocol->refuse(&session->exchange, HTTP_TOO_LARGE, &error);
    return send_reply(&session->exchange);
}

static void refuse_key(Session *session, const Error *error)
{
    meters_count(catalog_meters(session->exchange.catalog),
                 &(MeteredCall){"http", "unauthorized", .outcome = ERROR_REFUSED});
    session->protocol->refuse(&session->exchange, HTTP_UNAUTHORIZED, error);
}

static enum MHD_Result refuse_for_now(Session *session, const Error *error)
{
    HttpExchange *exchange = &session->exchange;
    buffer_release(&session->reply);
    exchange->headers = (Parameters){0};
    *list_add(exchange->arena, &exchange->headers) = (Parameter){"Retry-After", "1"};
    *list_add(exchange->arena, &exchange->headers) = (Parameter){"Connection", "close"};
    session->protocol->refuse(exchange, HTTP_UNAVAILABLE, error);
    guest_wait(&session->guest);
    return send_reply(exchange);
}

static void set_timeout(struct MHD_Connection *connection, int64_t seconds)
{
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, (unsigned)seconds);
}

static int64_t idle_seconds(const HttpServer *server)
{
    return MIN(server->crowd.limits.idle_seconds, LONGEST_IDLE_SECONDS);
}

/* Refuses at once what the headers rule out. */
static enum MHD_Result begin_request(Session *session)
{
    HttpExchange *exchange = &session->exchange;
    session->protocol = http_protocol_for(exchange);
    session->left_body_unread = true;
    Error error;
    error_clear(&error);
    if (!session->has_place && !session->protocol->is_public) {
        crowd_explain_full(session->guest.crowd, &error);
        return refuse_for_now(session, &error);
    }
    guest_wait(&session->guest);
    set_timeout(exchange->connection, session->guest.crowd->limits.stall_seconds);
    if (!http_check_origin(exchange, &error)) {
        session->protocol->refuse(exchange, HTTP_FORBIDDEN, &error);
        return send_reply(exchange);
    }
    const char *length = http_header(exchange, "Content-Length");
    if (length && g_ascii_strtoull(length, NULL, 10) > session->protocol->largest_body)
        return refuse_body(session);
    /* A refusal now would close the connection, so a small body is read first. */
    bool is_large = http_header(exchange, "Transfer-Encoding") ||
                    (length && g_ascii_strtoull(length, NULL, 10) > KEPT_BUFFER_BYTES);
    if (is_large && !session->protocol->is_public && !http_screen(exchange, &error)) {
        refuse_key(session, &error);
        return send_reply(exchange);
    }
    session->left_body_unread = false;
    return MHD_YES;
}

static enum MHD_Result answer_request(HttpServer *server, Session *session)
{
    if (session->received > session->protocol->largest_body)
        return refuse_body(session);
    if (session->no_room.code)
        return refuse_for_now(session, &session->no_room);
    session->is_answering = true;
    server->answering++;
    if (server->stopping || !guest_work(&session->guest))
        return MHD_NO;
    session->exchange.body = buffer_bytes(&session->body);
    Error error;
    error_clear(&error);
    if (session->protocol->is_public || http_identify(&session->exchange, &error))
        session->protocol->answer(&session->exchange);
    else
        refuse_key(session, &error);
    if (!guest_hold_reply(&session->guest, session->body.size + session->reply.size, &session->no_room))
        return refuse_for_now(session, &session->no_room);
    guest_wait(&session->guest);
    enum MHD_Result result = send_reply(&session->exchange);
    arena_reset(&session->arena);
    return result;
}

/* Called once for the headers, once for each piece of the body, and once more at its end. */
static enum MHD_Result on_request(void *data, struct MHD_Connection *connection, const char *path, const char *method,
                                  const char *version, const char *piece, size_t *piece_size, void **state)
{
    (void)version;
    HttpServer *server = data;
    Session *session = *state;
    if (!session) {
        session = *state = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
        session->exchange = (HttpExchange){.catalog = server->catalog,
                                           .listener = &server->listener,
                                           .arena = &session->arena,
                                           .connection = connection,
                                           .guest = &session->guest,
                                           .method = method,
                                           .path = path,
                                           .status = HTTP_OK,
                                           .reply = &session->reply};
        return begin_request(session);
    }
    if (*piece_size == 0)
        return answer_request(server, session);
    /* libmicrohttpd cannot reply in the middle of a chunked body, so what lies past the limit is read and dropped. */
    session->received += *piece_size;
    if (session->received <= session->protocol->largest_body && !session->no_room.code &&
        guest_hold(&session->guest, IN_MEMORY, session->received, &session->no_room)) {
        buffer_append(&session->body, piece, *piece_size);
    } else {
        buffer_release(&session->body);
        guest_let_go(&session->guest, IN_MEMORY);
    }
    *piece_size = 0;
    return MHD_YES;
}

static void on_request_end(void *data, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode code)
{
    HttpServer *server = data;
    Session *session = g_steal_pointer(state);
    if (!session)
        return;
    if (session->left_body_unread && code == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        guest_linger(&session->guest);
    server->answering -= session->is_answering;
    session->is_answering = false;
    session->received = 0;
    arena_reset(&session->arena);
    buffer_reset(&session->body, KEPT_BUFFER_BYTES);
    buffer_reset(&session->reply, KEPT_BUFFER_BYTES);
    error_clear(&session->no_room);
    guest_let_go(&session->guest, IN_MEMORY);
    set_timeout(connection, session->has_place ? idle_seconds(server) : TURNED_AWAY_SECONDS);
}

static void on_connection(void *data, struct MHD_Connection *connection, void **state,
                          enum MHD_ConnectionNotificationCode code)
{
    HttpServer *server = data;
    Session *session = *state;
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        session = *state = g_new0(Session, 1);
        /* libmicrohttpd knows only the certificate that it started with. */
        if (server->listener.tls)
            gnutls_credentials_set(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)->tls_session,
                                   GNUTLS_CRD_CERTIFICATE, tls_credentials(server->listener.tls));
        int socket = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        session->has_place = crowd_enter(&server->crowd, &session->guest, socket);
        if (!session->has_place)
            set_timeout(connection, TURNED_AWAY_SECONDS);
        return;
    }
    crowd_leave(&session->guest);
    arena_release(&session->arena);
    buffer_release(&session->body);
    buffer_release(&session->reply);
    g_free(session);
}

bool http_start(Catalog *catalog, const Listener *listener, HttpServer **result, Error *error)
{
    HttpServer *server = g_new0(HttpServer, 1);
    server->catalog = catalog;
    server->listener = *listener;
    const Tls *tls = listener->tls;
    struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, tls ? tls->certificate : NULL},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, tls ? tls->key : NULL},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, TLS_PRIORITIES},
        {MHD_OPTION_END, 0, NULL},
    };
    crowd_init(&server->crowd, "HTTP", listener->limits);
    /* clang-format off */
    server->daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC | (tls ? MHD_USE_TLS : 0),
        0, NULL, NULL, on_request, server,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_LISTEN_SOCKET, listener->socket,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)(server->crowd.limits.connections + SPARE_CONNECTIONS),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)idle_seconds(server),
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEADER_BYTES,
        MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_end, server,
        MHD_OPTION_END);
    /* clang-format on */
    if (!server->daemon) {
        g_free(server);
        return fail(error, ERROR_IO, "cannot serve HTTP on %s", listener->address);
    }
    *result = server;
    return true;
}

void http_stop(HttpServer *server)
{
    /* Stopping the daemon cuts its connections, so first let the replies to calls that may have committed go out. */
    server->stopping = true;
    int64_t deadline = g_get_monotonic_time() + STOP_SECONDS * G_TIME_SPAN_SECOND;
    while (server->answering > 0 && g_get_monotonic_time() < deadline)
        g_usleep(G_TIME_SPAN_MILLISECOND);
    MHD_stop_daemon(server->daemon);
    g_free(server);
}
